// Tables and indexes as far as plans show them, for when nothing else describes them.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "core/page.hpp"
#include "importers/draft.hpp"
#include "importers/explain/plan_tables.hpp"
#include "importers/scan.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kGuessedRows = 1e6;
constexpr double kNarrowestGuess = 64;  // A plan's width covers only the columns that it needs.
constexpr std::size_t kMostGuessedTables = 200;
constexpr std::size_t kMostGuessedIndexes = 100;

/// "readings" for "readings_3", "readings_p2025_01" or "readings_default".
std::string partition_stem(const std::string& relation) {
  for (std::size_t at = 1; (at = relation.find('_', at)) != std::string::npos; ++at) {
    const std::string_view suffix = std::string_view(relation).substr(at + 1);
    if (suffix.substr(0, suffix.find('_')).find_first_of("0123456789") != std::string::npos ||
        suffix == "default") {
      return relation.substr(0, at);
    }
  }
  return relation;
}

/// The planner charges a descent 0.0025 for each comparison and 0.125 for each level, so a scan's
/// start-up cost gives the logarithm of the index's entries, to within a factor of four.
double entries_by_cost(const PlanNode& scan) {
  const double units = std::round(scan.startup_cost / 0.0025);
  const double comparisons = std::fmod(units, 50);
  const bool plain = scan.children.empty() && units > 50 && units < 300 && comparisons < 36;
  return plain ? std::exp2(comparisons - 0.5) : 0;
}

IndexOptions guess_index(const PlanNode& heap, const PlanNode& scan, bool stops) {
  IndexOptions index;
  std::vector<std::string> columns;
  for (const Comparison& term : scan.condition) {
    if (std::ranges::count(columns, term.column) == 0) columns.push_back(term.column);
    if (term.value.ends_with("::uuid")) index = {.key_width{16}, .order = IndexOrder::random};
    const bool ordering = term.symbol.find_first_not_of("<=>IS") == std::string::npos;
    if (!ordering && &heap != &scan) index.method = IndexMethod::gin;
  }
  index.column = join(columns, ", ");
  // BRIN counts ten rows for each page that matches.
  if (heap.lossy_blocks > 0 && scan.rows == 10 * heap.lossy_blocks)
    index.method = IndexMethod::brin;
  const double rows = (heap.rows + heap.filtered) / std::max(heap.loops, 1.0);
  const bool one_value = !scan.condition.empty() && scan.condition[0].symbol == "=" &&
                         !scan.condition[0].value.starts_with("ANY");
  const double pages = heap.blocks / std::max(heap.loops, 1.0) - 3;  // Without the descent.
  const bool scattered =
      heap.blocks > 0 && heap.kind != NodeKind::index_only_scan ? pages > 1 + rows / 4 : one_value;
  if (index.method == IndexMethod::brin || rows <= 1) return index;
  if (scattered) index.order = IndexOrder::random;
  if (one_value || index.method == IndexMethod::gin) {
    index.rows_per_value = significant(std::min(stops ? 2 * rows : rows, 1e9), 2);
  }
  return index;
}

class TableGuesser {
 public:
  explicit TableGuesser(std::vector<TableOptions>& tables)
      : tables_(tables), given_(tables.size()) {}

  /// Comes first, since a plan that was pruned to one partition shows no parent.
  void find_partitions(const PlanNode& node) {
    const std::vector<const PlanNode*> inputs = node.inputs();
    for (const PlanNode* input : inputs) {
      if (node.kind == NodeKind::append)
        add_partition(*input, node.pruned_partitions + inputs.size());
    }
    if (node.alias == partition_stem(node.relation)) add_partition(node, 2);
    for (const PlanNode& child : node.children) find_partitions(child);
  }

  void survey(const PlanNode& node, bool stops) {
    const bool changes = node.kind >= NodeKind::insert && node.kind <= NodeKind::merge;
    if ((changes || node.kind <= NodeKind::bitmap_heap_scan) && !is_catalog(node)) {
      note(table_for(node), node, stops);
    }
    stops = (stops || node.kind == NodeKind::limit) && node.kind != NodeKind::sort &&
            node.kind != NodeKind::blocking && node.kind != NodeKind::hash_aggregate;
    for (const PlanNode& child : node.children) survey(child, stops);
  }

  std::vector<std::string> finish() {
    for (std::size_t at = given_; at < tables_.size(); ++at) size_table(tables_[at]);
    return added_;
  }

 private:
  /// Rows are those of one partition.
  struct Evidence {
    double counted_rows = 0, costed_rows = 0, fetched_rows = 0, width = 0;
    std::set<std::string> partitions{};
  };

  TableOptions& add_table(const std::string& schema, const std::string& name) {
    if (tables_.size() >= kMostGuessedTables) {
      throw InputError(fmt::format("the plans pass the limit of {} tables", kMostGuessedTables));
    }
    added_.push_back((schema.empty() || schema == "public" ? "" : schema + ".") + name);
    return tables_.emplace_back(TableOptions{.name = added_.back()});
  }

  TableOptions& table_for(const PlanNode& node) {
    const TableOptions* table = find_relation(tables_, node);
    return table == nullptr ? add_table(node.schema, node.relation)
                            : tables_[table - tables_.data()];
  }

  [[nodiscard]] bool is_given(const TableOptions& table) const {
    return &table < tables_.data() + given_;
  }

  void add_partition(const PlanNode& scan, double siblings) {
    const std::string stem = partition_stem(scan.relation);
    if (scan.kind > NodeKind::bitmap_heap_scan || stem == scan.relation || is_catalog(scan)) return;
    if (find_relation(tables_, scan) == nullptr && find_relation(tables_, "", stem) == nullptr) {
      add_table(scan.schema, stem).partitions = 2;
    }
    TableOptions& table = table_for(scan);
    if (is_given(table) || table.partitions == 1) return;
    std::set<std::string>& seen = evidence_[table.name].partitions;
    seen.insert(scan.relation);
    table.partitions = std::min(std::max({table.partitions, siblings, double(seen.size())}), 1e5);
  }

  void note(TableOptions& table, const PlanNode& node, bool stops) {
    const bool by_index =
        node.kind == NodeKind::index_scan || node.kind == NodeKind::index_only_scan;
    if (by_index) add_index(table, node, node, stops);
    if (node.kind == NodeKind::bitmap_heap_scan) {
      for (const PlanNode* scan : bitmap_sources(node)) add_index(table, node, *scan, stops);
    }
    Evidence& evidence = evidence_[table.name];
    evidence.width = std::max(evidence.width,
                              node.kind == NodeKind::insert ? node.inputs()[0]->width : node.width);
    const double fetched = node.rows + node.filtered + node.rechecked;
    const double rows = fetched / (node.parallel ? 1 : std::max(node.loops, 1.0));
    evidence.fetched_rows = std::max(evidence.fetched_rows, rows);
    if (by_index) evidence.costed_rows = std::max(evidence.costed_rows, entries_by_cost(node));
    if (node.kind != NodeKind::sequential_scan || stops || rows <= evidence.counted_rows) return;
    evidence.counted_rows = rows;
    if (node.blocks > 16 * node.loops && node.children.empty()) {
      evidence.width = std::max(evidence.width, node.blocks * sim::kPageSize / fetched - 28);
    }
  }

  void add_index(TableOptions& table, const PlanNode& heap, const PlanNode& scan, bool stops) {
    const std::string name = parent_index_name(table, heap.relation, scan.index);
    // Of a guessed table, only partitions can have one index under several names.
    const bool renamed = table.partitions > 1 && !scan.index.starts_with(heap.relation);
    const bool known =
        (is_given(table) || renamed) && find_scanned_index(table, heap.relation, scan) != nullptr;
    if (known || std::ranges::count(table.indexes, name, &IndexOptions::name) > 0) return;
    if (table.indexes.size() >= kMostGuessedIndexes) {
      throw InputError(
          fmt::format("the plans pass the limit of {} indexes on one table", kMostGuessedIndexes));
    }
    table.indexes.push_back(guess_index(heap, scan, stops));
    table.indexes.back().name = name;
    if (is_given(table)) added_.push_back(name);
  }

  void size_table(TableOptions& table) {
    const Evidence& evidence = evidence_[table.name];
    const double rows = evidence.counted_rows > 0  ? evidence.counted_rows
                        : evidence.costed_rows > 0 ? significant(evidence.costed_rows, 1)
                                                   : kGuessedRows;
    table.rows = std::llround(
        std::clamp(std::max(rows, evidence.fetched_rows) * table.partitions, 1.0, 1e10));
    const double narrowest = evidence.counted_rows > 0 ? 8 : kNarrowestGuess;
    table.row_width = {std::llround(std::clamp(evidence.width, narrowest, 2000.0))};
    const auto is_key = [](const IndexOptions& index) { return index.name.ends_with("_pkey"); };
    std::ranges::stable_partition(table.indexes, is_key);
    // Rows are changed and locked through a B-tree, and most tables have a key.
    if (std::ranges::count(table.indexes, IndexMethod::btree, &IndexOptions::method) == 0 &&
        std::ranges::none_of(table.indexes, is_key)) {
      table.indexes.insert(table.indexes.begin(), {.name = table.name + "_pkey"});
    }
  }

  std::vector<TableOptions>& tables_;
  std::size_t given_;
  std::map<std::string, Evidence> evidence_;
  std::vector<std::string> added_;
};

}  // namespace

std::vector<std::string> guess_missing_tables(std::span<const Execution> executions,
                                              std::vector<TableOptions>& tables) {
  TableGuesser guesser(tables);
  for (const Execution& execution : executions) {
    for (const Plan& plan : execution) guesser.find_partitions(plan.root);
  }
  for (const Execution& execution : executions) {
    for (const Plan& plan : execution) guesser.survey(plan.root, false);
  }
  return guesser.finish();
}

}  // namespace pgwhatif::importers
