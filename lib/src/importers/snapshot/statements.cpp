// A statement names its tables and columns. The indexes' counters say which way it took.
#include <algorithm>
#include <cmath>
#include <map>

#include "importers/scan.hpp"
#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

using enum OperationKind;

constexpr std::size_t kMostStatements = 80;
constexpr double kFewestCalls = 5;  // A snapshot's own statements are called once.

/// A statement, with the tables that its names stand for.
struct Bound {
  StatementCounts counts{};
  std::vector<ObservedTable*> tables{};
};

using TablesByName = std::multimap<std::string, ObservedTable*>;

Bound with_tables(const StatementCounts& counts, const TablesByName& by_name,
                  ObservedTable* first) {
  Bound bound{counts, {first}};
  for (const std::string& name : counts.tables) {
    ObservedTable* found = nullptr;
    for (auto [at, end] = by_name.equal_range(name); at != end; ++at) {
      if (found == nullptr || at->second->counts.schema == first->counts.schema) found = at->second;
    }
    if (found != nullptr && name != counts.tables.front() &&
        std::ranges::count(bound.tables, found) == 0) {
      bound.tables.push_back(found);
    }
  }
  return bound;
}

std::string outline(const StatementCounts& counts) {
  std::string text = counts.kind + (counts.shape["range"].is_true() ? " range" : "");
  for (const char* list : {"tables", "filtered", "assigned"}) {
    for (const JsonNode& name : counts.shape[list].items()) text += " " + name.text();
    text += ";";
  }
  return text;
}

/// A name that tables in several schemas have is shared among them by their use.
std::vector<Bound> bind_all(const std::vector<StatementCounts>& counted, ObservedTables& tables) {
  TablesByName by_name;
  for (ObservedTable& table : tables) {
    for (const std::string& name : table.counts.mentions) {
      const auto [first, end] = by_name.equal_range(name);
      if (first == end || std::prev(end)->second != &table) by_name.emplace(name, &table);
    }
  }
  std::vector<Bound> all;
  std::map<std::pair<std::string, ObservedTable*>, std::size_t> shared;
  for (const StatementCounts& counts : counted) {
    if (counts.kind == "begin" || counts.kind == "commit") continue;
    const auto [first, end] = by_name.equal_range(counts.tables.empty() ? "" : counts.tables[0]);
    if (first == end) all.push_back({counts});
    double used = 0;
    for (auto at = first; at != end; ++at) used += at->second->counts.blocks_used() + 1e-9;
    for (auto at = first; at != end; ++at) {
      const bool alone = std::next(first) == end && at->second->counts.definition;
      const std::size_t place =
          alone ? all.size()
                : shared.emplace(std::pair(outline(counts), at->second), all.size()).first->second;
      const bool added = place == all.size();
      if (added) all.push_back(with_tables(counts, by_name, at->second));
      const double share = (at->second->counts.blocks_used() + 1e-9) / used;
      for (const auto member :
           {&StatementCounts::calls, &StatementCounts::rows, &StatementCounts::blocks,
            &StatementCounts::reads, &StatementCounts::temporary_blocks}) {
        double& sum = all[place].counts.*member;
        sum = (added ? 0 : sum) + share * (counts.*member);
      }
    }
  }
  return all;
}

bool lists(const JsonNode& names, const JsonNode& name) {
  return std::ranges::count(names.items(), to_lower(name.text()), &JsonNode::text) > 0;
}

/// How well the index fits the conditions. Most if it finds one row.
constexpr int kOneRow = 100;
int score_of(const IndexCounts& index, const JsonNode& shape) {
  std::vector<JsonNode> columns = index.definition["columns"].items();
  const double keys = index.definition["key_columns"].number(1e9);
  if (keys >= 1 && keys < static_cast<double>(columns.size())) columns.resize(std::lround(keys));
  const auto unmatched = std::ranges::find_if_not(
      columns, [&](const JsonNode& column) { return lists(shape["filtered"], column["name"]); });
  const auto matched = static_cast<int>(unmatched - columns.begin());
  const bool one_row = matched > 0 && unmatched == columns.end() &&
                       index.definition["unique"].is_true() && !shape["range"].is_true();
  return one_row ? kOneRow : matched;
}

bool is_planned(const IndexCounts& index, const std::set<std::string>& planned) {
  return std::ranges::any_of(index.blocks.files,
                             [&](const Blocks::File& file) { return planned.contains(file.id); });
}

ObservedTable* locked_table(const Bound& bound) {
  for (const JsonNode& relation : bound.counts.shape["relations"].items()) {
    if (relation["lock"].text() != "update") continue;
    for (ObservedTable* table : bound.tables) {
      if (std::ranges::count(table->counts.mentions, to_lower(relation["table"].text())) > 0) {
        return table;
      }
    }
  }
  return nullptr;
}

int best_score(const Bound& bound) {
  int best = 0;
  for (const ObservedTable* table : bound.tables) {
    for (const IndexCounts& index : table->counts.indexes) {
      if (index.scans > 0) best = std::max(best, score_of(index, bound.counts.shape));
    }
  }
  return best;
}

std::string changed_index(const ObservedTable& table, const JsonNode& shape) {
  for (const IndexCounts& index : table.counts.indexes) {
    std::vector<JsonNode> names = index.definition["other_columns"].items();
    for (const JsonNode& column : index.definition["columns"].items())
      names.push_back(column["name"]);
    if (!index.is("brin") && std::ranges::any_of(names, [&](const JsonNode& name) {
          return lists(shape["assigned"], name);
        })) {
      return index.name;
    }
  }
  return "";
}

/// Whether it claims the first rows in some order, as the workers of a queue and batched purges do.
bool takes_from_a_queue(const JsonNode& shape) {
  if (shape["skip_locked"].is_true()) return true;
  return shape["kind"].text() == "delete" && shape["limit"].is_true();
}

/// Whether the rows that it claims must meet a condition, such as a state.
bool claims_some_rows(const JsonNode& shape) {
  if (!shape["relations"]) return shape["kind"].text() != "delete";
  return std::ranges::any_of(shape["relations"].items(), [](const JsonNode& relation) {
    return relation["access"].text() == "select" && !relation["equal"].items().empty();
  });
}

class StatementReader {
 public:
  explicit StatementReader(ObservedTables& tables) : tables_(tables) {}

  void read(const Bound& bound) {
    const StatementCounts& counts = bound.counts;
    Statement statement{.calls = counts.calls,
                        .rows = counts.rows / counts.calls,
                        .blocks = counts.blocks / counts.calls,
                        .misses = counts.reads / counts.calls,
                        .temporary_blocks = counts.temporary_blocks / counts.calls,
                        .named = bound.tables,
                        .locked = locked_table(bound),
                        .planned_indexes = counts.planned_indexes};
    if (counts.kind != "other") {
      for (ObservedTable* table : bound.tables) {
        drive(statement, counts, *table);
        if (!statement.steps.empty() || counts.kind != "select") break;
      }
    }
    statements_.push_back(std::move(statement));
  }

  /// An index's remaining scans go to the statements that join its table, one for each row.
  void join(ObservedTable& table) {
    std::vector<double> wanted;
    for (const Statement& statement : statements_) {
      const bool joins = std::ranges::count(statement.named, &table) > 0 &&
                         !statement.steps.empty() && statement.steps[0].table != &table;
      wanted.push_back(joins ? statement.calls * std::max(statement.rows, 1.0) : 0);
    }
    for (std::size_t index = 0; index < table.counts.indexes.size(); ++index) {
      const IndexCounts& counts = table.counts.indexes[index];
      const auto may_use = [&](std::size_t at) {
        const std::set<std::string>& planned = statements_[at].planned_indexes;
        return wanted[at] > 0 && (planned.empty() || is_planned(counts, planned));
      };
      double all = 0;
      for (std::size_t at = 0; at < wanted.size(); ++at) all += may_use(at) ? wanted[at] : 0;
      const double spare = spare_scans(statements_, tables_, table, index);
      if (all < kFewestCalls || spare < 0.05 * counts.scans + kFewestCalls) continue;
      const double share = std::min(spare / all, 1.0);
      const bool single =
          counts.definition["unique"].is_true() && counts.entries < 1.5 * counts.scans;
      for (std::size_t at = 0; at < wanted.size(); ++at) {
        if (!may_use(at)) continue;
        statements_[at].add(step_on(table, single ? lookup : range_scan, 1, index),
                            share * wanted[at]);
        wanted[at] *= 1 - share;
      }
    }
  }

  Statements take() { return std::move(statements_); }

 private:
  /// The index of its plan, or that fits its conditions best, among those with scans enough left.
  std::optional<std::pair<std::size_t, int>> choose_index(const ObservedTable& table,
                                                          const StatementCounts& counts) const {
    std::optional<std::pair<std::size_t, int>> best;
    std::pair<bool, int> best_rank{false, 0};
    for (std::size_t at = 0; at < table.counts.indexes.size(); ++at) {
      const IndexCounts& index = table.counts.indexes[at];
      const int score = score_of(index, counts.shape);
      const std::pair rank{is_planned(index, counts.planned_indexes), score};
      if (rank <= best_rank || (counts.kind != "select" && !index.is("btree"))) continue;
      if (table.tiny() || spare_scans(statements_, tables_, table, at) >= 0.5 * counts.calls) {
        best = {at, score};
        best_rank = rank;
      }
    }
    return best;
  }

  /// A B-tree in the order of insertion with scans to spare. A condition suggests a partial one.
  std::optional<std::size_t> queue_index(const ObservedTable& table,
                                         const StatementCounts& counts) const {
    std::optional<std::size_t> best;
    std::pair<bool, double> best_rank{false, 0.5 * counts.calls};
    for (std::size_t at = 0; at < table.counts.indexes.size(); ++at) {
      const IndexCounts& index = table.counts.indexes[at];
      const bool partial = table.options.indexes[at].updated_share.has_value();
      const std::pair rank{partial == claims_some_rows(counts.shape),
                           spare_scans(statements_, tables_, table, at)};
      if (!index.is("btree") || rank.second < 0.5 * counts.calls || rank < best_rank) continue;
      if (!partial && table.options.indexes[at].order != IndexOrder::sequential) continue;
      best = at;
      best_rank = rank;
    }
    return best;
  }

  /// The rows are locked through the queue's index, and changed through their key.
  bool drive_queue(Statement& statement, const StatementCounts& counts,
                   ObservedTable& table) const {
    const std::optional<std::size_t> index =
        takes_from_a_queue(counts.shape) ? queue_index(table, counts) : std::nullopt;
    if (!index || counts.kind == "insert" || counts.kind == "upsert") return false;
    IndexOptions& options = table.options.indexes[*index];
    options.order = IndexOrder::sequential;
    if (options.updated_share) options.updated_share = 0;
    const double rows = std::max(statement.rows, 1.0);
    Step claim = step_on(table, rows < 1.06 ? lookup : range_scan, rows, *index);
    claim.operation.keys.distribution = KeyDistribution::oldest;
    claim.operation.lock = RowLock::update;
    claim.queued = true;
    statement.add(claim, counts.calls * std::clamp(statement.rows, 0.02, 1.0));
    statement.locked = &table;
    if (counts.kind == "select") return true;
    const auto chosen = choose_index(table, counts);
    Step change = step_on(table, counts.kind == "delete" ? delete_ : update, rows,
                          chosen ? chosen->first : *index);
    change.operation.same_key = change.queued = true;
    change.operation.adjacent = change.rows() > 1;
    if (counts.kind != "delete")
      change.operation.changes_index = changed_index(table, counts.shape);
    statement.add(change, counts.calls * std::clamp(statement.rows, 0.02, 1.0));
    return true;
  }

  /// Adds nothing if the way to the rows is unclear; the tables' counters then stand in.
  void drive(Statement& statement, const StatementCounts& counts, ObservedTable& table) const {
    if (drive_queue(statement, counts, table)) return;
    const double rows = statement.rows;
    const auto chosen = choose_index(table, counts);
    const std::size_t index = chosen ? chosen->first : 0;
    const bool single = chosen && chosen->second == kOneRow;
    if (counts.kind == "insert" || (counts.kind == "upsert" && table.counts.updated == 0)) {
      statement.add(step_on(table, insert, std::max(rows, 1.0)),
                    counts.calls * std::min(rows, 1.0));
      return;
    }
    const bool upserts = counts.kind == "upsert" && !table.counts.indexes.empty() &&
                         table.counts.indexes[index].is("btree");
    if (!chosen && !upserts) return;
    if (counts.kind == "select") {
      // The rows of a join say little about those of its first table.
      const double own = !single ? rows : statement.named.size() > 1 ? 1 : std::max(rows, 1.0);
      statement.add(step_on(table, single ? lookup : range_scan, own, index), counts.calls);
      return;
    }
    const OperationKind kind = upserts ? upsert : counts.kind == "delete" ? delete_ : update;
    Step step = step_on(table, kind, std::max(rows, 1.0), index);
    step.operation.adjacent = !single && !upserts && step.rows() > 1;
    if (kind != delete_) step.operation.changes_index = changed_index(table, counts.shape);
    if (rows > 0.01) statement.add(step, counts.calls * std::min(rows, 1.0));
    if (rows < 0.95) statement.add(step_on(table, lookup, 1, index), counts.calls * (1 - rows));
  }

  ObservedTables& tables_;
  Statements statements_;
};

}  // namespace

Statements read_statements(const std::vector<StatementCounts>& counted, ObservedTables& tables) {
  std::vector<Bound> all = bind_all(counted, tables);
  std::erase_if(all, [](const Bound& bound) { return bound.counts.calls < kFewestCalls; });
  std::ranges::stable_sort(all, std::greater(), [](const Bound& bound) {
    return bound.counts.calls + bound.counts.blocks / 10;
  });
  // The tables' counters stand in for the rest.
  all.resize(std::min(all.size(), kMostStatements));
  // The surest choose their index first.
  std::ranges::stable_sort(all, std::greater(), best_score);
  StatementReader reader(tables);
  for (const Bound& bound : all) reader.read(bound);
  for (ObservedTable& table : tables) reader.join(table);
  return reader.take();
}

}  // namespace pgwhatif::importers::snapshot
