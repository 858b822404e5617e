// The steps of the nodes that read, lock or change a table. Each function appends to `steps`.
#pragma once

#include "importers/explain/plan_steps.hpp"

namespace pgwhatif::importers {

/// What the nodes above one say about it.
struct ScanContext {
  bool repeated = false;  ///< It runs for the rows of an earlier step.
  bool stops = false;
  bool after_init_plan = false;
  double gathers = 0;  ///< The loops of the Gather above: a parallel scan's loops are its workers.
  std::size_t depth = 0;
};

StepTotals totals_of(double runs, double rows);

void add_scan(const PlanNode& node, const TableOptions& table, const ScanContext& context,
              std::vector<PlanStep>& steps);
/// For both, the steps from `first` on are those of the node's input.
void add_lock(const PlanNode& node, std::size_t first, const ScanContext& context,
              std::vector<PlanStep>& steps);
void add_change(const PlanNode& node, const TableOptions& table, std::size_t first,
                std::vector<PlanStep>& steps);

}  // namespace pgwhatif::importers
