#include "importers/script/planned_keys.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "importers/script/script_condition.hpp"

namespace pgwhatif::importers {
namespace {

/// The planner carries a value across a join, and numbers the aliases of partitions.
Condition condition_of(const std::string& column, const std::string& alias,
                       std::span<const JsonNode> clauses, ScriptEvaluator& evaluator) {
  const std::string stem = alias.substr(0, alias.find_last_not_of("_0123456789") + 1);
  for (const std::string& qualifier : {alias, stem, std::string()}) {
    Condition own = read_condition(clauses, column, qualifier, evaluator);
    if (own.has_value()) return own;
    if (!own.equal_column) continue;
    Condition joined = read_condition(clauses, column_name(own.equal_column),
                                      qualifier_of(own.equal_column), evaluator);
    if (joined.has_value()) return joined;
  }
  return {};
}

/// A function's statements are not in the script. Of its arguments, the one that takes about as
/// many values as the index has is taken as their key.
std::optional<ScriptValue> argument_for(const PlanStep& step, const JsonNode& statement,
                                        ScriptEvaluator& evaluator) {
  const double values = static_cast<double>(step.table->rows) / step.index->rows_per_value;
  std::optional<ScriptValue> nearest;
  double least_error = std::log(2.0);
  for (const JsonNode& call : statement.find_all("FuncCall")) {
    for (const JsonNode& argument : call["args"].items()) {
      const ScriptValue value = evaluator.evaluate(argument);
      const double error = std::abs(std::log(value.span() / values));
      if (!value.has_range() || value.draw == 0 || error >= least_error) continue;
      least_error = error;
      nearest = value;
    }
  }
  return nearest;
}

/// What a statement gives the columns of a scan's condition.
struct ScanValues {
  std::vector<ScriptValue> equal{};
  std::optional<ScriptValue> bound{};
  std::optional<ScriptValue> other{};
  bool bounded_above = false;
};

ScanValues values_for(const PlanStep& step, const JsonNode& statement, ScriptEvaluator& evaluator) {
  std::vector<JsonNode> clauses = statement.find_all("whereClause");
  for (const char* name : {"quals", "joinCondition"}) {
    std::ranges::copy(statement.find_all(name), std::back_inserter(clauses));
  }
  ScanValues values;
  std::set<std::string> seen;
  for (const Comparison& term : step.condition) {
    if (!seen.insert(term.column).second) continue;
    const Condition condition = condition_of(term.column, step.alias, clauses, evaluator);
    if (!condition.equals.empty()) {
      values.equal.push_back(condition.equals.front());
    } else if (condition.matches) {
      values.other = condition.matches;
    } else if (!values.bound) {
      values.bound = condition.from ? condition.from : condition.to;
      values.bounded_above = condition.to.has_value();
    }
  }
  return values;
}

}  // namespace

void prefer_declared_rows(const PlanStep& step, Operation& operation) {
  const bool reads = operation.kind == OperationKind::range_scan ||
                     (operation.kind == OperationKind::lookup && operation.rows == 1);
  if (!reads || step.stops || step.condition.size() != 1 || step.index->rows_per_value == 1) return;
  const Comparison& term = step.condition.front();
  const bool one_value = (term.symbol == "=" || step.index->method == IndexMethod::gin) &&
                         !term.value.starts_with("ANY");
  if (!one_value || index_on(*step.table, term.column) == nullptr) return;
  operation.kind = OperationKind::range_scan;
  operation.rows = 1;
  operation.mean_rows = std::min(step.index->rows_per_value, 1e9);
}

Access planned_access(const PlannedStatement::Step& step, const JsonNode& statement,
                      ScriptEvaluator& evaluator) {
  Access access{.operation = step.operation};
  KeyOptions& keys = access.operation.keys;
  const TableOptions& table = *step.table;
  const bool joined = std::ranges::any_of(
      step.condition, [](const Comparison& term) { return !term.outer_column.empty(); });
  const bool follows_outer = step.operation.step == StepLink::each_row && step.operation.same_key;
  if (step.condition.empty() || joined || follows_outer ||
      keys.distribution == KeyDistribution::oldest) {
    return access;
  }
  if (step.nested) {
    access.key = argument_for(step, statement, evaluator);
    if (access.key) keys = shape_of(*access.key, table.rows);
    return access;
  }
  const ScanValues values = values_for(step, statement, evaluator);
  const bool by_row_number = step.index == table.indexes.data() && step.index->rows_per_value == 1;
  // A key is a place in the table, and so chooses the partition.
  const bool picks_partition = table.partitions > 1 && values.bound && values.bound->draw != 0;
  if (!values.equal.empty() && !picks_partition) {
    access.key = composite(values.equal, table.rows);
    const bool one_row = by_row_number && (step.totals.rows <= step.totals.runs ||
                                           step.condition.back().value.starts_with("ANY"));
    const bool whole = one_row && values.equal.size() >= columns_of(*step.index).size();
    if (whole) check_key_range(table, *access.key);
    keys = whole ? keys_of(*access.key, table.rows) : shape_of(*access.key, table.rows);
  } else if (values.bound) {
    const ScriptValue& bound = *(access.key = values.bound);
    if (bound.known && by_row_number && values.equal.empty() &&
        bound.low <= static_cast<double>(table.rows)) {
      keys = keys_of(bound, table.rows);
    } else if (bound.draw == 0 && !values.bounded_above) {
      keys = newest_row_keys(table, step.totals.rows / step.totals.runs);
    } else {
      keys = shape_of(bound, table.rows);
    }
  } else if (values.other) {
    access.key = values.other;
    keys = shape_of(*access.key, table.rows);
  }
  return access;
}

}  // namespace pgwhatif::importers
