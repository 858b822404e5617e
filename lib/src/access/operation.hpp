// What the kinds of operation have in common.
#pragma once

#include <string>
#include <vector>

#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::sim {

constexpr bool adds_rows(OperationKind kind) {
  return kind == OperationKind::insert || kind == OperationKind::copy;
}
constexpr bool updates_rows(OperationKind kind) {
  return kind == OperationKind::update || kind == OperationKind::upsert;
}
constexpr bool changes_rows(OperationKind kind) {
  return adds_rows(kind) || updates_rows(kind) || kind == OperationKind::delete_;
}
constexpr bool reads_by_index(OperationKind kind) {
  return kind == OperationKind::lookup || kind == OperationKind::range_scan;
}
constexpr bool touches_table(OperationKind kind) {
  return reads_by_index(kind) || changes_rows(kind) || kind == OperationKind::sequential_scan;
}
constexpr bool needs_work_area(OperationKind kind) {
  return kind == OperationKind::sort || kind == OperationKind::hash;
}
/// Whether it can be a step of a statement.
constexpr bool is_step(OperationKind kind) {
  return touches_table(kind) || needs_work_area(kind) || kind == OperationKind::compute;
}

/// The names in `changes_index`: one index's own, or several between commas.
std::vector<std::string> changed_indexes(const Operation& operation, const TableOptions& table);

}  // namespace pgwhatif::sim
