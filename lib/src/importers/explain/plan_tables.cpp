#include "importers/explain/plan_tables.hpp"

#include <algorithm>

#include "importers/sql.hpp"

namespace pgwhatif::importers {
namespace {

std::string_view without_schema(std::string_view name) { return name.substr(name.find('.') + 1); }

/// How many of the index's leading columns the condition has.
std::ptrdiff_t columns_served(const IndexOptions& index, const std::vector<Comparison>& condition) {
  const std::vector<std::string> columns = columns_of(index);
  const auto absent = [&](const std::string& column) {
    return std::ranges::count(condition, column, &Comparison::column) == 0;
  };
  return std::ranges::find_if(columns, absent) - columns.begin();
}

}  // namespace

const TableOptions* find_relation(std::span<const TableOptions> tables, const std::string& schema,
                                  const std::string& relation) {
  const std::string qualified = schema + "." + relation;
  for (const std::string& wanted : {qualified, relation}) {
    const auto found = std::ranges::find(tables, wanted, &TableOptions::name);
    if (found != tables.end()) return &*found;
  }
  const TableOptions* parent = nullptr;
  for (const TableOptions& table : tables) {
    const std::string_view name = without_schema(table.name);
    // A plan names schemas only with VERBOSE.
    if (name == relation && schema.empty()) return &table;
    if (table.partitions > 1 && relation.starts_with(name) &&
        (parent == nullptr || name.size() > without_schema(parent->name).size())) {
      parent = &table;
    }
  }
  return parent;
}

const TableOptions* find_relation(std::span<const TableOptions> tables, const PlanNode& node) {
  if (const TableOptions* table = find_relation(tables, node.schema, node.relation)) return table;
  const TableOptions* parent = find_relation(tables, "", node.alias);
  return parent != nullptr && parent->partitions > 1 ? parent : nullptr;
}

bool is_catalog(const PlanNode& node) {
  return node.relation.starts_with("pg_") && (node.schema.empty() || node.schema == "pg_catalog");
}

std::string parent_index_name(const TableOptions& table, const std::string& relation,
                              const std::string& index) {
  if (!index.starts_with(relation)) return index;
  return std::string(without_schema(table.name)) + index.substr(relation.size());
}

const IndexOptions* find_scanned_index(const TableOptions& table, const std::string& relation,
                                       const PlanNode& scan) {
  for (const std::string& name : {scan.index, parent_index_name(table, relation, scan.index)}) {
    const auto found = std::ranges::find(table.indexes, name, &IndexOptions::name);
    if (found != table.indexes.end()) return &*found;
  }
  if (table.indexes.empty()) return nullptr;
  const auto served = [&](const IndexOptions& index) {
    const bool possible =
        index.method == IndexMethod::btree || scan.kind == NodeKind::bitmap_index_scan;
    return possible ? columns_served(index, scan.condition) : 0;
  };
  const IndexOptions& best = *std::ranges::max_element(table.indexes, {}, served);
  return served(best) > 0 || scan.index.ends_with("_pkey") ? &best : nullptr;
}

std::vector<const PlanNode*> bitmap_sources(const PlanNode& node) {
  if (node.kind == NodeKind::bitmap_index_scan) return {&node};
  std::vector<const PlanNode*> sources;
  for (const PlanNode* input : node.inputs()) {
    std::ranges::copy(bitmap_sources(*input), std::back_inserter(sources));
  }
  return sources;
}

}  // namespace pgwhatif::importers
