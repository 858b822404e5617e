#include "importers/explain/planned_statement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "importers/draft.hpp"
#include "importers/sql.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

constexpr std::size_t kMostOmissions = 20;
constexpr double kMostRows = 1e9;
constexpr double kHardlyAnyRows = 0.001;   // A `mean_rows` of zero would mean "not given".
constexpr double kUpdateRecordBytes = 69;  // Beside the bytes that change.
constexpr double kFewFunctionBlocks = 4;   // As for a sequence, or the catalog.
constexpr std::string_view kLogNested = "log it with auto_explain.log_nested_statements";

bool inserts_rows(const PlanStep& step) {
  return step.operation.kind == OperationKind::insert ||
         step.operation.kind == OperationKind::upsert;
}

/// The model checks a declared foreign key by itself.
bool is_declared_parent(const PlanStep& check, const std::vector<PlanSteps>& plans) {
  return std::ranges::any_of(plans, [&](const PlanSteps& plan) {
    return std::ranges::any_of(plan.steps, [&](const PlanStep& step) {
      return inserts_rows(step) &&
             std::ranges::count(step.table->foreign_keys, check.operation.table,
                                &ForeignKeyOptions::table) > 0;
    });
  });
}

/// A step that asks for the values that the last one on its table did comes to the same rows.
void mark_same_keys(std::vector<PlanSteps>& plans) {
  std::map<const TableOptions*, std::string> last_values;
  for (PlanSteps& plan : plans) {
    for (PlanStep& step : plan.steps) {
      std::string values;
      for (const Comparison& term : step.condition)
        values += term.column + term.symbol + term.value;
      std::string& last = last_values[step.table];
      if (step.operation.step == StepLink::next && !values.empty() && values == last) {
        step.operation.same_key = true;
      }
      last = values;
    }
  }
}

JsonNode tree_of(const std::string& query) try {
  return parse_sql(query);
} catch (const InputError&) {
  return {};  // A log may cut a query short, and has fragments of PL/pgSQL.
}

/// Returns the rows that one run then finds.
double set_rows(PlanStep& step) {
  Operation& operation = step.operation;
  const StepTotals& totals = step.totals;
  const double partitions = std::clamp(std::round(totals.visits / totals.runs), 1.0, 1e5);
  const double each_run = totals.rows / totals.runs;
  const double mean = std::min(each_run / partitions, kMostRows);
  const double whole = std::max(std::round(mean), 1.0);
  if (operation.kind == OperationKind::sequential_scan) {
    if (partitions < std::floor(step.table->partitions))
      operation.partitions = std::llround(partitions);
    const double all = static_cast<double>(step.table->rows) / step.table->partitions;
    if (step.stops && mean < 0.9 * all) operation.rows = std::llround(std::max(whole, 2.0));
    return operation.rows > 1 ? partitions * static_cast<double>(operation.rows) : each_run;
  }
  if (partitions > 1) operation.partitions = std::llround(partitions);
  const double variance = totals.squares / totals.runs - each_run * each_run;
  const bool exact = std::abs(mean - whole) <= 0.02 * mean && variance < each_run / 4;
  if (exact || inserts_rows(step) || operation.kind == OperationKind::lookup) {
    operation.rows = std::llround(whole);
    if (!exact) step.totals.runs *= mean / whole;
    return partitions * whole;
  }
  operation.mean_rows = significant(std::max(mean, kHardlyAnyRows), 3);
  return each_run;
}

/// What follows from the totals, once `rows` and `times` are known.
void set_kind_and_sizes(PlanStep& step) {
  Operation& operation = step.operation;
  const StepTotals& totals = step.totals;
  const bool single = operation.rows == 1 && operation.mean_rows == 0;
  const bool changes =
      operation.kind == OperationKind::update || operation.kind == OperationKind::delete_;
  if (operation.kind == OperationKind::range_scan && single &&
      step.index->method == IndexMethod::btree) {
    operation.kind = OperationKind::lookup;
  }
  operation.adjacent = changes && !single;
  if ((changes || operation.kind == OperationKind::lookup) && single && !operation.same_key &&
      operation.step == StepLink::next && operation.times > 1 &&
      operation.times == std::round(operation.times)) {
    operation.rows = std::llround(std::exchange(operation.times, 1));
  }
  if (totals.new_rows > 0) operation.new_share = significant(totals.new_rows / totals.rows, 3);
  if (totals.probe_bytes > 0) {
    operation.probe_size = {std::llround(std::min(totals.probe_bytes / totals.runs, 1e13))};
  }
  if (totals.plain_updates > 0) {
    const double bytes = totals.plain_wal_bytes / totals.plain_updates - kUpdateRecordBytes;
    operation.changed_bytes = {std::llround(std::clamp(bytes, 1.0, 8000.0))};
  }
}

/// A plan shows neither the strength of a lock nor the columns that an update sets.
void apply_sql(PlanStep& step, const JsonNode& statement) {
  Operation& operation = step.operation;
  if (operation.kind == OperationKind::update || operation.kind == OperationKind::upsert) {
    operation.changes_index = changed_indexes(*step.table, statement);
  }
  if (step.index == nullptr || inserts_rows(step)) return;
  const bool locks = operation.lock != RowLock::none;
  if (locks && lock_of(statement) != RowLock::none) operation.lock = lock_of(statement);
  const bool from_one_end = !step.alias.empty() && step.condition.empty();
  if (step.backward && step.stops && from_one_end) {
    operation.keys = newest_row_keys(*step.table, step.totals.rows / step.totals.runs);
  } else if (step.stops && (from_one_end || (locks && skips_locked_rows(statement)))) {
    operation.keys = {.distribution = KeyDistribution::oldest};
    operation.step = StepLink::next;
    operation.same_key = false;
  }
}

}  // namespace

KeyOptions newest_row_keys(const TableOptions& table, double rows) {
  const double all = std::max(static_cast<double>(table.rows), 1.0);
  const double first = std::clamp(all - std::round(rows), 0.0, all - 1);
  return {.first = first / all, .last = (first + 1) / all};
}

void PlannedStatement::add(const Execution& execution, std::span<const TableOptions> tables) {
  std::vector<PlanSteps> plans;
  plans.reserve(execution.size());
  for (const Plan& plan : execution) plans.push_back(steps_of(plan, tables));
  for (std::size_t at = 0; at + 1 < plans.size(); ++at) {
    std::vector<PlanStep>& steps = plans[at].steps;
    if (execution[at].checks_foreign_key() && !steps.empty() &&
        is_declared_parent(steps[0], plans)) {
      steps.clear();
    }
  }
  mark_same_keys(plans);
  if (plans.size() == 1) {
    note_triggers(execution[0], plans[0].steps);
    function_blocks_ += plans[0].function_blocks;
  }
  for (std::size_t at = 0; at < plans.size(); ++at) {
    const std::vector<PlanStep>& steps = plans[at].steps;
    std::string shape = std::to_string(execution[at].fingerprint);
    for (const PlanStep& step : steps) shape += step.shape();
    const auto [place, is_new] = parts_by_shape_.try_emplace(shape, parts_.size());
    if (is_new) parts_.push_back({steps, execution[at].query, at + 1 < plans.size()});
    for (std::size_t step = 0; !is_new && step < steps.size(); ++step) {
      parts_[place->second].steps[step].totals.add(steps[step].totals);
    }
    parallel_ = parallel_ || plans[at].parallel;
    for (const std::string& label : plans[at].unknown_nodes) {
      omissions_.insert(fmt::format("the work of the node {} is not modelled", quote(label)));
    }
  }
  ++executions_;
}

void PlannedStatement::note_triggers(const Plan& plan, const std::vector<PlanStep>& steps) {
  std::size_t declared = 0;
  bool inserts = false;
  for (const PlanStep& step : steps) {
    if (inserts_rows(step)) declared += step.table->foreign_keys.size();
    inserts = inserts || inserts_rows(step);
  }
  for (const Trigger& trigger : plan.triggers) {
    if (trigger.of_constraint && declared > 0) {
      --declared;
      continue;
    }
    omissions_.insert(
        fmt::format("the plan does not show what the trigger {} does; {}{}", quote(trigger.name),
                    trigger.of_constraint && inserts ? "give the table's `foreign_keys`, or " : "",
                    kLogNested));
  }
}

std::vector<PlannedStatement::Step> PlannedStatement::steps(const JsonNode& statement) const {
  std::vector<Step> steps;
  for (const Part& part : parts_) {
    const JsonNode tree = statement && !part.nested ? statement : tree_of(part.query);
    double found = 0;  // By the step before, in all executions.
    for (const PlanStep& counted : part.steps) {
      if (counted.totals.runs == 0) continue;
      Step& step = steps.emplace_back(Step{counted, part.nested, static_cast<bool>(tree)});
      Operation& operation = step.operation;
      apply_sql(step, tree);
      const double rows = set_rows(step);
      const double runs = step.totals.runs;
      // A hashed subplan runs once, however many rows ask for it.
      const bool once = runs == executions_ && found > runs && !operation.same_key;
      if (operation.step == StepLink::each_row && (found == 0 || once)) {
        operation.step = StepLink::next;
        operation.same_key = false;
      }
      const double chances = operation.step == StepLink::each_row ? found : executions_;
      operation.times = significant(std::min(runs / chances, kMostRows));
      set_kind_and_sizes(step);
      found = runs * rows;
    }
  }
  if (steps.size() > kMaxPlanSteps) {
    throw InputError(fmt::format("a statement's plans may make {} steps at most", kMaxPlanSteps));
  }
  if (steps.empty()) steps.emplace_back().operation.kind = OperationKind::compute;
  steps.front().operation.step = StepLink::statement;
  return steps;
}

std::vector<std::string> PlannedStatement::omissions() const {
  std::vector<std::string> omissions(omissions_.begin(), omissions_.end());
  omissions.resize(std::min(omissions.size(), kMostOmissions));
  if (function_blocks_ > kFewFunctionBlocks * executions_) {
    omissions.push_back(
        fmt::format("a function touches {:.0f} buffers that the plan does not account for; {}",
                    function_blocks_ / executions_, kLogNested));
  }
  return omissions;
}

}  // namespace pgwhatif::importers
