#include "importers/explain/scan_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "importers/explain/plan_tables.hpp"
#include "importers/scan.hpp"
#include "importers/sql.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

PlanStep step_on(OperationKind kind, const TableOptions& table, const IndexOptions* index,
                 bool repeated, const StepTotals& totals) {
  return {.operation = {.kind = kind,
                        .table = table.name,
                        .index = index == nullptr ? "" : name_in_operation(table, *index),
                        .step = repeated ? StepLink::each_row : StepLink::next},
          .table = &table,
          .index = index,
          .totals = totals};
}

const IndexOptions& scanned_index(const TableOptions& table, const PlanNode& heap,
                                  const PlanNode& scan) {
  if (const IndexOptions* index = find_scanned_index(table, heap.relation, scan)) return *index;
  throw InputError(
      fmt::format("{} has no index {}, nor one with the `column` that it is scanned by", table.name,
                  scan.index));
}

const IndexOptions& first_btree(const TableOptions& table) {
  const auto found = std::ranges::find(table.indexes, IndexMethod::btree, &IndexOptions::method);
  if (found != table.indexes.end()) return *found;
  throw InputError(
      fmt::format("{} needs a B-tree index by which to change or lock rows", table.name));
}

/// Before version 18 only the condition shows that a scan descends once for each of a list.
double descents(const PlanNode& scan, double runs, double rows) {
  if (scan.searches > 0) return std::max(scan.searches, runs);
  for (const Comparison& term : scan.condition) {
    if (!term.value.starts_with("ANY (")) continue;
    if (!term.value.starts_with("ANY ('{")) return std::max(rows, runs);
    return runs * static_cast<double>(1 + std::ranges::count(term.value, ','));
  }
  return runs;
}

/// Where a join's condition shows which inner row belongs to an outer one.
void link_keys(PlanStep& step, const std::vector<PlanStep>& steps, const ScanContext& context) {
  if (steps.empty() || step.condition.empty() || step.condition[0].symbol != "=") return;
  const PlanStep& before = steps.back();
  const Comparison& term = step.condition[0];
  Operation& operation = step.operation;
  if (context.after_init_plan && before.table == step.table &&
      (contains(term.value, "(InitPlan ") || contains(term.value, "$"))) {
    operation.step = StepLink::each_row;
    operation.same_key = true;
  }
  if (!context.repeated) return;
  const bool same_row = before.table == step.table && term.outer_column == term.column &&
                        step.index->rows_per_value == 1;
  const bool same_value =
      before.index != nullptr && before.index->rows_per_value == 1 &&
      (term.outer_column.empty()
           ? !before.condition.empty() && before.condition[0].value == term.value
           : term.outer_alias == before.alias &&
                 index_on(*before.table, term.outer_column) == before.index);
  operation.same_key = operation.same_key || same_row || same_value;
  const auto outer = std::ranges::find(steps, term.outer_alias, &PlanStep::alias);
  if (outer == steps.end() || term.outer_column.empty()) return;
  for (const ForeignKeyOptions& key : outer->table->foreign_keys) {
    if (key.column == term.outer_column && key.table == operation.table) operation.keys = key.keys;
  }
}

/// Of several bitmaps, each gives its share of the rows under OR, and the smallest all under AND.
void add_bitmap_scans(const PlanNode& heap, const PlanStep& common, const ScanContext& context,
                      std::vector<PlanStep>& steps) {
  std::vector<const PlanNode*> scans = bitmap_sources(heap);
  if (scans.empty()) throw InputError("a Bitmap Heap Scan has no index below it");
  const bool intersects = heap.inputs()[0]->kind == NodeKind::bitmap_and;
  if (intersects) std::ranges::stable_sort(scans, std::greater(), &PlanNode::rows);
  double matches = 0;
  for (const PlanNode* scan : scans) matches += scan->rows;
  for (const PlanNode* scan : scans) {
    PlanStep step = common;
    step.index = &scanned_index(*step.table, heap, *scan);
    step.operation.index = name_in_operation(*step.table, *step.index);
    step.condition = scan->condition;
    const bool btree = step.index->method == IndexMethod::btree;
    const double share = intersects || matches == 0 ? 1 : scan->rows / matches;
    double rows = share * (common.totals.rows + (btree ? 0 : heap.rechecked));
    if (btree) step.operation.fetch = RowFetch::bitmap;
    if (intersects && scan != scans.back()) {
      rows = btree ? scan->rows : 0;
      step.operation.toast = false;
      if (btree) step.operation.fetch = RowFetch::index_only;
    }
    const double runs = common.totals.runs;
    step.totals = totals_of(btree ? descents(*scan, runs, rows) : runs, rows);
    link_keys(step, steps, context);
    steps.push_back(step);
  }
}

/// Whether the step fetches just these rows, in a way that can lock or change them too.
bool finds_just(const PlanStep& step, double rows) {
  return step.operation.kind == OperationKind::range_scan && step.operation.lock == RowLock::none &&
         step.index->method == IndexMethod::btree && step.operation.fetch != RowFetch::index_only &&
         std::abs(step.totals.rows - rows) <= 0.01 * rows;
}

/// Comes back by its key to each row that passed a filter or a join.
PlanStep& add_revisit(OperationKind kind, const TableOptions& table, double rows, std::size_t first,
                      std::vector<PlanStep>& steps) {
  const bool driven = steps.size() > first;
  PlanStep step = step_on(kind, table, &first_btree(table), driven, totals_of(rows, rows));
  step.operation.same_key = driven && steps.back().table == &table;
  return steps.emplace_back(step);
}

void add_insert(const PlanNode& node, const TableOptions& table, double rows,
                std::vector<PlanStep>& steps) {
  const auto add = [&](OperationKind kind, const IndexOptions* index, double count) -> PlanStep& {
    return steps.emplace_back(
        step_on(kind, table, index, false, totals_of(count > 0 ? node.loops : 0, count)));
  };
  if (!node.on_conflict.empty()) {
    const IndexOptions* arbiter = find_scanned_index(table, node.relation, node);
    if (arbiter == nullptr) arbiter = &first_btree(table);
    if (node.on_conflict == "UPDATE") {
      add(OperationKind::upsert, arbiter, node.inserted + node.conflicts).totals.new_rows =
          node.inserted;
      return;
    }
    add(OperationKind::lookup, arbiter, node.conflicts);
    rows = node.inserted;
  }
  add(OperationKind::insert, nullptr, rows);
}

}  // namespace

StepTotals totals_of(double runs, double rows) {
  return {.runs = runs, .visits = runs, .rows = rows, .squares = rows * rows / std::max(runs, 1.0)};
}

void add_scan(const PlanNode& node, const TableOptions& table, const ScanContext& context,
              std::vector<PlanStep>& steps) {
  const double rows = node.rows + node.filtered;
  const double runs =
      node.parallel ? std::min(node.loops, std::max(context.gathers, 1.0)) : node.loops;
  if (node.kind == NodeKind::tid_scan) {
    add_revisit(OperationKind::range_scan, table, rows, 0, steps);
    return;
  }
  PlanStep step =
      step_on(OperationKind::range_scan, table, nullptr, context.repeated, totals_of(runs, rows));
  step.alias = node.alias;
  step.stops = context.stops || node.kind == NodeKind::partial_scan;
  step.backward = node.backward;
  // Nothing says which column is out of line, but it is the one that makes up most of a row.
  step.operation.toast = table.toast.share > 0 && node.kind != NodeKind::index_only_scan &&
                         2 * node.width > static_cast<double>(table.row_width.count);
  if (node.kind == NodeKind::bitmap_heap_scan) return add_bitmap_scans(node, step, context, steps);
  if (node.kind == NodeKind::index_scan || node.kind == NodeKind::index_only_scan) {
    step.index = &scanned_index(table, node, node);
    step.operation.index = name_in_operation(table, *step.index);
    if (node.kind == NodeKind::index_only_scan) step.operation.fetch = RowFetch::index_only;
    step.condition = node.condition;
    step.totals = totals_of(node.parallel ? runs : descents(node, runs, rows), rows);
    link_keys(step, steps, context);
  } else {
    if (table.partitions > 1 && rows == 0) return;  // The model has no empty partitions.
    step.operation.kind = OperationKind::sequential_scan;
  }
  steps.push_back(step);
}

void add_lock(const PlanNode& node, std::size_t first, const ScanContext& context,
              std::vector<PlanStep>& steps) {
  bool locked = false;
  for (std::size_t at = first; at < steps.size(); ++at) {
    if (!finds_just(steps[at], node.rows)) continue;
    steps[at].operation.lock = RowLock::update;
    steps[at].operation.fetch = RowFetch::index;
    locked = true;
  }
  if (locked || first == steps.size()) return;
  PlanStep& step =
      add_revisit(OperationKind::range_scan, *steps[first].table, node.rows, first, steps);
  step.operation.lock = RowLock::update;
  step.stops = context.stops;
}

void add_change(const PlanNode& node, const TableOptions& table, std::size_t first,
                std::vector<PlanStep>& steps) {
  double rows = 0;
  for (const PlanNode* input : node.inputs()) rows += input->rows;
  if (node.kind == NodeKind::insert) return add_insert(node, table, rows, steps);
  if (node.kind == NodeKind::merge) {
    add_revisit(OperationKind::update, table, node.updated, first, steps);
    add_revisit(OperationKind::delete_, table, node.deleted, steps.size(), steps);
    return add_insert(node, table, node.inserted, steps);
  }
  const auto kind = node.kind == NodeKind::update ? OperationKind::update : OperationKind::delete_;
  PlanStep* step = nullptr;
  for (std::size_t at = first; at < steps.size(); ++at) {
    if (steps[at].table == &table) step = &steps[at];
  }
  if (step == nullptr || !finds_just(*step, rows))
    step = &add_revisit(kind, table, rows, first, steps);
  step->operation.kind = kind;
  step->operation.fetch = RowFetch::index;
  step->operation.toast = false;
  if (kind == OperationKind::update && node.wal_records == rows && node.wal_images == 0) {
    step->totals.plain_updates = rows;
    step->totals.plain_wal_bytes = node.wal_bytes;
  }
}

}  // namespace pgwhatif::importers
