// A plan's tree as a chain of steps, each with the totals that the plan counted.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "importers/explain/plan.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::importers {

constexpr std::size_t kMaxPlanSteps = 1000;

/// Sums, so that executions add up.
struct StepTotals {
  double runs = 0;
  double visits = 0;  ///< To a table or a partition.
  double rows = 0;
  double squares = 0;  ///< Of the rows of each run.
  double new_rows = 0;
  double probe_bytes = 0;
  double plain_updates = 0, plain_wal_bytes = 0;  ///< Of updates that wrote one record each.

  void add(const StepTotals& other);
};

struct PlanStep {
  Operation operation{};  ///< Without what follows from the totals.
  const TableOptions* table = nullptr;
  const IndexOptions* index = nullptr;
  std::string alias{};
  std::vector<Comparison> condition{};
  bool stops = false;  ///< What reads its rows may not ask for all of them.
  bool backward = false;
  StepTotals totals{};

  /// Equal for steps that do the same to the same relation.
  [[nodiscard]] std::string shape() const;
};

struct PlanSteps {
  std::vector<PlanStep> steps{};
  std::set<std::string> unknown_nodes{};
  double function_blocks = 0;  ///< Touched by functions, which the plan does not look into.
  bool parallel = false;
};

/// Throws an InputError, which starts with the line, for a table or an index that `tables` lacks.
PlanSteps steps_of(const Plan& plan, std::span<const TableOptions> tables);

}  // namespace pgwhatif::importers
