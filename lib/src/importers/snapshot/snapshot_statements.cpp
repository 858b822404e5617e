#include <algorithm>
#include <cmath>
#include <optional>

#include "importers/scan.hpp"
#include "importers/snapshot/snapshot.hpp"

namespace pgwhatif::importers {
namespace {

using enum OperationKind;

constexpr std::size_t kMostStatements = 60;

/// The planner reads a tiny table from end to end, which costs about as much as a lookup.
bool is_tiny(const ObservedTable& table) { return table.counters.pages() < 64; }

std::int64_t batch(double rows) { return std::llround(std::clamp(rows, 1.0, 1e6)); }

/// How many of an index's columns `names` has: from its first on, or anywhere.
std::size_t columns_among(const Counters& index, const JsonNode& names, bool leading) {
  const std::vector<JsonNode> list = names.items();
  std::size_t count = 0;
  for (const JsonNode& column : index.after["columns"].items()) {
    if (std::ranges::count(list, to_lower(column["name"].text()), &JsonNode::text) > 0) {
      ++count;
    } else if (leading) {
      break;
    }
  }
  return count;
}

bool finds_one_row(const Counters& index, const JsonNode& statement) {
  return index.after["unique"].is_true() && !statement["range"].is_true() &&
         columns_among(index, statement["filtered"], true) == index.after["columns"].items().size();
}

/// The index that fits the statement's conditions best, among those scanned often enough.
std::optional<std::size_t> choose_index(const ObservedTable& table, const Counters& statement) {
  std::optional<std::size_t> best;
  std::size_t best_score = 0;
  for (std::size_t at = 0; at < table.indexes.size(); ++at) {
    const Counters& index = table.indexes[at];
    const std::size_t score = columns_among(index, statement.after["filtered"], true) +
                              (finds_one_row(index, statement.after) ? 100 : 0);
    const bool scanned = index.rise("idx_scan") >= 0.5 * statement.rise("calls");
    if (score > best_score && (scanned || is_tiny(table))) {
      best = at;
      best_score = score;
    }
  }
  return best;
}

std::string changed_index(const ObservedTable& table, const JsonNode& statement) {
  // If every update was HOT, the statement wrote the old value back.
  if (table.counters.rise("n_tup_hot_upd") > 0.99 * table.counters.rise("n_tup_upd")) return "";
  for (std::size_t at = 0; at < table.indexes.size(); ++at) {
    if (columns_among(table.indexes[at], statement["assigned"], false) > 0) {
      return table.options.indexes[at].name;
    }
  }
  return "";
}

Statement on_table(ObservedTable& table, OperationKind kind, double calls, double rows = 1,
                   std::size_t index = 0) {
  return {.operation = {.kind = kind,
                        .table = table.options.name,
                        .index = index == 0 ? "" : table.options.indexes[index].name,
                        .rows = batch(rows)},
          .calls = calls,
          .table = &table,
          .index = index};
}

/// Nothing, if the statement's way to its rows is unclear; the tables' counters then stand in.
std::optional<Statement> read_statement(const Counters& counters, ObservedTable& table) {
  const std::string kind = counters.after["kind"].text();
  const double calls = counters.rise("calls");
  const double rows = counters.rise("rows") / calls;
  const std::optional<std::size_t> index = choose_index(table, counters);
  if (kind == "insert") return on_table(table, insert, calls, rows);
  Statement statement;
  if (kind == "upsert" && !table.indexes.empty()) {
    statement = on_table(table, upsert, calls, rows, index.value_or(0));
  } else if (!index) {
    if (kind != "select" || table.counters.rise("seq_scan") < 0.5 * calls) return std::nullopt;
    statement = on_table(table, sequential_scan, calls);
  } else if (const bool single = finds_one_row(table.indexes[*index], counters.after);
             kind == "select" || rows < 0.5) {
    statement = on_table(table, single ? lookup : range_scan, calls, rows, *index);
  } else {
    statement = on_table(table, kind == "update" ? update : delete_, calls, rows, *index);
    statement.operation.adjacent = !single && statement.operation.rows > 1;
  }
  if (statement.operation.kind == update || statement.operation.kind == upsert) {
    statement.operation.changes_index = changed_index(table, counters.after);
  }
  return statement;
}

/// The sum of `amount` over a table's statements.
double total(const std::vector<Statement>& statements, const ObservedTable& table, auto amount) {
  double sum = 0;
  for (const Statement& statement : statements) {
    if (statement.table == &table) sum += statement.calls * amount(statement);
  }
  return sum;
}

double rows_of(const std::vector<Statement>& statements, const ObservedTable& table,
               OperationKind kind) {
  return total(statements, table, [&](const Statement& statement) {
    return statement.operation.kind == kind ? static_cast<double>(statement.operation.rows) : 0;
  });
}

/// An update that stays on its page and is not HOT has changed an indexed column.
double share_changing_an_index(const ObservedTable& table) {
  const double updates = table.counters.rise("n_tup_upd");
  const double hot = table.counters.rise("n_tup_hot_upd");
  const double stayed = updates - table.counters.rise("n_tup_newpage_upd");
  if (table.indexes.size() < 2 || stayed <= 0) return 0;
  if (table.counters.after["n_tup_newpage_upd"]) return 1 - hot / stayed;
  return hot < 0.01 * updates ? 1 : 0;
}

void add_unexplained_writes(std::vector<Statement>& statements, ObservedTable& table) {
  const auto unexplained = [&](const char* counter, double explained) {
    const double seen = table.counters.rise(counter);
    return seen - explained > 0.2 * seen ? seen - explained : 0;
  };
  const double upserts = rows_of(statements, table, upsert);
  const double inserts = rows_of(statements, table, insert);
  const double updates = rows_of(statements, table, update);
  const double fresh = std::clamp(table.counters.rise("n_tup_ins") - inserts, 0.0, upserts);
  for (Statement& statement : statements) {
    if (statement.table != &table || statement.operation.kind != upsert) continue;
    statement.operation.new_share = std::round(1000 * fresh / upserts) / 1000;
  }
  statements.push_back(on_table(table, insert, unexplained("n_tup_ins", inserts + fresh)));
  if (table.indexes.empty()) return;
  const std::size_t index =
      std::ranges::max_element(table.indexes, {},
                               [](const Counters& counters) { return counters.rise("idx_scan"); }) -
      table.indexes.begin();
  const double more = unexplained("n_tup_upd", updates + upserts - fresh);
  const double changing = std::round(20 * share_changing_an_index(table)) / 20;
  statements.push_back(on_table(table, update, more * (1 - changing), 1, index));
  statements.push_back(on_table(table, update, more * changing, 1, index));
  statements.back().operation.changes_index = table.options.indexes.back().name;
  const double deletes = unexplained("n_tup_del", rows_of(statements, table, delete_));
  statements.push_back(on_table(table, delete_, deletes, 1, index));
}

/// An aggregate returns one row however many it reads, so lengths come from the index's counters.
void add_unexplained_reads(std::vector<Statement>& statements, ObservedTable& table,
                           std::size_t index) {
  const auto uses_index = [&](const Statement& statement) {
    return statement.index == index && statement.operation.kind != insert &&
           statement.operation.kind != sequential_scan;
  };
  const auto is_range = [&](const Statement& statement) {
    return uses_index(statement) && statement.operation.kind == range_scan;
  };
  const auto rows = [&](const Statement& statement) {
    return uses_index(statement) ? static_cast<double>(statement.operation.rows) : 0;
  };
  const Counters& counters = table.indexes[index];
  const double scans = total(statements, table, [&](const Statement& statement) {
    return is_range(statement) || statement.operation.adjacent ? 1 : rows(statement);
  });
  // Entries read include those of dead rows; rows fetched leave out bitmap and index-only scans.
  const double read = counters.rise("idx_tup_read");
  const double fetched = counters.rise("idx_tup_fetch");
  const double spare_rows =
      (fetched > 0.3 * read ? fetched : read) - total(statements, table, rows);
  const double spare_scans = counters.rise("idx_scan") - scans;
  if (spare_scans > 0.2 * counters.rise("idx_scan")) {
    const double length = spare_rows / spare_scans;
    const bool long_scans = length >= 2 && total(statements, table, is_range) == 0;
    statements.push_back(on_table(table, long_scans ? range_scan : lookup, spare_scans,
                                  long_scans ? length : 1, index));
    if (long_scans) return;
  }
  const double ranges = total(statements, table, is_range);
  for (Statement& statement : statements) {
    if (statement.table != &table || !is_range(statement)) continue;
    statement.operation.rows = batch(rows(statement) + std::max(spare_rows, 0.0) / ranges);
  }
}

void add_unexplained(std::vector<Statement>& statements, ObservedTable& table) {
  add_unexplained_writes(statements, table);
  for (std::size_t index = 0; index < table.indexes.size(); ++index) {
    add_unexplained_reads(statements, table, index);
  }
  // A scan that stops early counts as the share of the table that it read.
  const double whole_scans =
      std::min(table.counters.rise("seq_scan"),
               table.counters.rise("seq_tup_read") / static_cast<double>(table.options.rows));
  const double spare =
      whole_scans - total(statements, table, [&](const Statement& statement) {
        const OperationKind kind = statement.operation.kind;
        return kind == sequential_scan || (is_tiny(table) && kind != insert) ? 1 : 0;
      });
  if (spare > 0.2 * whole_scans) statements.push_back(on_table(table, sequential_scan, spare));
}

/// pg_stat_statements counts at once, and the other views up to a second later. Where two counts
/// should be equal and nearly are, this is the factor that makes up the difference.
double lag_factor(const std::vector<Counters>& called, const std::vector<ObservedTable>& tables,
                  double commits, double seconds) {
  double begins = 0;
  double calls = 0;
  double rows_written = 0;
  for (const Counters& counters : called) {
    const std::string kind = counters.after["kind"].text();
    calls += counters.rise("calls");
    if (kind == "begin") begins += counters.rise("calls");
    if (kind != "select") rows_written += counters.rise("rows");
  }
  double rows_changed = 0;
  for (const ObservedTable& table : tables) {
    for (const char* counter : {"n_tup_ins", "n_tup_upd", "n_tup_del"})
      rows_changed += table.counters.rise(counter);
  }
  const double tolerance = 0.005 + 1 / seconds;
  for (const double factor : {commits / begins, rows_changed / rows_written, commits / calls}) {
    if (std::abs(std::log(factor)) < tolerance) return factor;
  }
  return 1;
}

}  // namespace

Statements observe_statements(const Counters& statements, std::vector<ObservedTable>& tables,
                              double commits, double seconds) {
  std::vector<Counters> called = statements.items("id");
  // A snapshot's own BEGIN and SET are called once.
  std::erase_if(called, [](const Counters& counters) { return counters.rise("calls") < 5; });
  std::ranges::stable_sort(called, std::greater(),
                           [](const Counters& counters) { return counters.rise("calls"); });
  const double lag = lag_factor(called, tables, commits, seconds);
  Statements result;
  // Without track_utility, not even the snapshot's own BEGIN is there.
  if (std::ranges::count(statements.after.find_all("kind"), "begin", &JsonNode::text) > 0) {
    result.begins = 0;
  }
  for (const Counters& counters : called) {
    const std::string kind = counters.after["kind"].text();
    const double calls = counters.rise("calls");
    if (kind == "begin") result.begins += lag * calls;
    if (kind == "begin" || kind == "commit" || result.list.size() >= kMostStatements) continue;
    const auto table = std::ranges::find(
        tables, counters.after["tables"].item(0).text(), [](const ObservedTable& candidate) {
          return to_lower(candidate.counters.after["relname"].text());
        });
    std::optional<Statement> statement;
    if (table != tables.end() && kind != "other") statement = read_statement(counters, *table);
    if (!statement) statement = {.operation = {.kind = compute}, .calls = calls};
    statement->calls *= lag;
    statement->misses = counters.rise("shared_blks_read") / calls;
    statement->blocks = statement->misses + counters.rise("shared_blks_hit") / calls;
    result.list.push_back(*statement);
  }
  for (ObservedTable& table : tables) add_unexplained(result.list, table);
  std::erase_if(result.list, [](const Statement& statement) { return statement.calls < 5; });
  for (const Statement& statement : result.list) {
    // A long scan that touches few pages follows the order of the heap.
    const auto rows = static_cast<double>(statement.operation.rows);
    if (statement.operation.kind == range_scan && rows >= 10 && statement.blocks > 0 &&
        statement.blocks < 4 + 0.3 * rows) {
      statement.table->options.indexes[statement.index].order = IndexOrder::sequential;
    }
  }
  return result;
}

}  // namespace pgwhatif::importers
