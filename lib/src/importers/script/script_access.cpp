#include "importers/script/script_access.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "importers/script/script_condition.hpp"

namespace pgwhatif::importers {
namespace {

constexpr std::size_t kMaxIndexColumns = 32;

std::int64_t row_count(double rows, const TableOptions& table) {
  return std::llround(std::clamp(rows, 1.0, std::max(1.0, static_cast<double>(table.rows))));
}

bool is_primary(const TableOptions& table, const IndexOptions& index) {
  return &index == table.indexes.data();
}

Condition condition_on(const std::string& column, const JsonNode& statement,
                       ScriptEvaluator& evaluator) {
  return read_condition(std::vector{statement["whereClause"]}, column, "", evaluator);
}

/// A key that is declared by its first column alone goes on with those that make up the table.
void add_undeclared_columns(std::vector<ScriptValue>& parts, const TableOptions& table,
                            const JsonNode& statement, ScriptEvaluator& evaluator) {
  const auto rows = static_cast<double>(table.rows);
  std::vector<std::string> seen = columns_of(table.indexes.front());
  std::vector<ScriptValue> longer = parts;
  double values = std::max(parts.front().high, parts.front().span());
  for (const JsonNode& reference : statement["whereClause"].find_all("ColumnRef")) {
    const std::string column = last_name(reference["fields"]);
    if (values >= rows / 2 || seen.size() == kMaxIndexColumns) break;
    if (std::ranges::count(seen, column) > 0) continue;
    seen.push_back(column);
    const Condition condition = condition_on(column, statement, evaluator);
    if (condition.equals.size() != 1 || !condition.equals[0].has_range()) continue;
    longer.push_back(condition.equals[0]);
    values *= condition.equals[0].span();
  }
  if (values >= rows / 2 && values <= 2 * rows) parts = longer;
}

/// The rows that share the values of an index's leading columns.
Access access_by_prefix(Access access, const TableOptions& table, const IndexOptions& index,
                        std::size_t columns, double most_rows) {
  const ScriptValue& key = *access.key;
  const bool declared = index.rows_per_value > 1 && columns == 1;
  // A UUID or an address that is made from a number is unique, unless it is part of a longer key.
  const bool counts_values = key.known || (key.traced && columns < columns_of(index).size());
  if (!counts_values && !declared) return access;
  // Nothing else says how many values the columns have, but the range that is drawn from.
  if (key.is_constant() && !declared) throw NeedsPlan("a constant value of " + index.column);
  const double matches = declared ? index.rows_per_value * table.partitions
                                  : static_cast<double>(table.rows) / key.span();
  const double partitions = std::ceil(table.partitions);
  Operation& operation = access.operation;
  operation.keys = shape_of(key, table.rows);
  if (const auto rows = row_count(std::min(matches / partitions, most_rows), table); rows > 1) {
    operation.kind = OperationKind::range_scan;
    operation.rows *= rows;
  }
  if (partitions > 1) operation.partitions = std::llround(partitions);
  return access;
}

Access access_by_equality(const TableOptions& table, const IndexOptions& index,
                          std::vector<ScriptValue> keys, const JsonNode& statement, double limit,
                          ScriptEvaluator& evaluator) {
  const std::vector<std::string> columns = columns_of(index);
  const bool unique = is_primary(table, index) && index.rows_per_value == 1;
  std::vector<std::vector<ScriptValue>> lists{keys};
  Condition next;
  while (lists.size() < columns.size()) {
    next = condition_on(columns[lists.size()], statement, evaluator);
    if (next.equals.empty()) break;
    lists.push_back(next.equals);
  }
  const bool whole = lists.size() == columns.size();
  keys.resize(std::ranges::max(lists, {}, &std::vector<ScriptValue>::size).size());
  for (std::size_t at = 0; at < keys.size(); ++at) {
    std::vector<ScriptValue> parts;
    parts.reserve(lists.size());
    for (const auto& list : lists) parts.push_back(list[at % list.size()]);
    if (unique && columns.size() == 1 && keys.size() == 1) {
      add_undeclared_columns(parts, table, statement, evaluator);
    }
    keys[at] = composite(parts, table.rows);
  }
  Access access = access_by_keys(table, index, keys);
  if (is_primary(table, index) && whole && (unique || lists.size() > 1)) {
    check_key_range(table, *access.key);
    return access;
  }
  double most_rows = HUGE_VAL;
  if (!whole) {
    const JsonNode order = statement["sortClause"].item(0)["SortBy"];
    if (!order || column_name(order["node"]) == columns[lists.size()]) most_rows = limit;
    if (next.from && next.to && next.from->known && next.to->known) {
      most_rows = std::min(most_rows, next.to->mean - next.from->mean + 1);
    } else if ((next.from || next.to) && std::isinf(most_rows)) {
      throw NeedsPlan(fmt::format("a range of {} whose length is unknown", columns[lists.size()]));
    }
  }
  return access_by_prefix(access, table, index, lists.size(), most_rows);
}

/// Workers that skip each other's rows take them from the head of a queue.
std::optional<Access> access_to_queue(const TableOptions& table, const JsonNode& statement,
                                      double limit, ScriptEvaluator& evaluator) {
  if (!skips_locked_rows(statement) || std::isinf(limit) || table.indexes.empty())
    return std::nullopt;
  const std::string order = column_name(statement["sortClause"].item(0)["SortBy"]["node"]);
  const IndexOptions* ordered = nullptr;
  for (const IndexOptions& index : table.indexes) {
    const std::vector<std::string> columns = columns_of(index);
    if (columns.empty()) continue;
    const Condition condition = condition_on(columns[0], statement, evaluator);
    const auto& values = condition.equals;
    if ((!values.empty() && values[0].draw != 0) || (condition.from && condition.from->draw != 0)) {
      return std::nullopt;
    }
    // An index on the state, or a partial one, is made for just this.
    if (!values.empty() || (columns[0] == order && (ordered == nullptr || index.row_share < 1))) {
      ordered = &index;
    }
  }
  Access access = access_by_keys(table, ordered == nullptr ? table.indexes.front() : *ordered,
                                 {ScriptValue::unknown(evaluator.next_draw())});
  access.operation.kind = OperationKind::range_scan;
  access.operation.rows = row_count(limit, table);
  access.operation.keys = {.distribution = KeyDistribution::oldest};
  return access;
}

Access access_by_range(const TableOptions& table, const IndexOptions& index,
                       const Condition& condition, double limit, bool descending) {
  const auto rows = static_cast<double>(table.rows);
  const ScriptValue from = condition.from.value_or(ScriptValue::constant(1));
  const ScriptValue to = condition.to.value_or(ScriptValue::constant(rows));
  const bool measurable = from.known && to.known;
  if (!measurable && std::isinf(limit)) {
    throw NeedsPlan(fmt::format("a range of {} of unknown length, with no LIMIT,", index.column));
  }
  const double length = measurable ? std::min(limit, to.mean - from.mean + 1) : limit;
  const ScriptValue start = descending ? combine(to, "-", ScriptValue::constant(length - 1)) : from;
  Access access = access_by_keys(table, index, {start});
  access.operation.kind = OperationKind::range_scan;
  access.operation.rows = row_count(length, table);
  if (start.traced) access.operation.keys = shape_of(start, table.rows);
  return access;
}

double limit_of(const JsonNode& statement, ScriptEvaluator& evaluator) {
  const ScriptValue count = evaluator.evaluate(statement["limitCount"]);
  if (!count.known) return HUGE_VAL;
  return count.mean + evaluator.evaluate(statement["limitOffset"]).mean;
}

/// The planner answers a lone min() or max() of an indexed column from one end of the index.
std::optional<Access> access_to_one_end(const TableOptions& table, const JsonNode& statement) {
  const JsonNode call = statement["targetList"].item(0)["ResTarget"]["val"]["FuncCall"];
  const std::string function = last_name(call["funcname"]);
  const IndexOptions* index = index_on(table, column_name(call["args"].item(0)));
  if (index == nullptr || (function != "min" && function != "max") || statement["whereClause"] ||
      statement["groupClause"] || statement["targetList"].item(1)) {
    return std::nullopt;
  }
  const double key = function == "min" ? 1 : static_cast<double>(table.rows);
  return access_by_keys(table, *index, {ScriptValue::constant(key)});
}

}  // namespace

void refuse(std::string_view what, std::string_view advice) {
  throw InputError(
      fmt::format("{} cannot be modelled{}{}", what, advice.empty() ? "" : "; ", advice));
}

NeedsPlan::NeedsPlan(std::string_view what)
    : InputError(fmt::format("{} cannot be modelled without its plan", what)) {}

void check_key_range(const TableOptions& table, const ScriptValue& key) {
  const auto rows = static_cast<double>(table.rows);
  if (key.known && key.share_up_to(rows) - key.share_up_to(-1) < 0.95) {
    throw InputError(fmt::format("keys run from {:.0f} to {:.0f}, but {} has {} rows", key.low,
                                 key.high, table.name, table.rows));
  }
}

Access access_by_keys(const TableOptions& table, const IndexOptions& index,
                      const std::vector<ScriptValue>& keys) {
  const ScriptValue& key = keys.front();
  const bool near = std::ranges::all_of(keys, [&](const ScriptValue& other) {
    return key.known && other.draw == key.draw &&
           std::abs(other.mean - key.mean) < static_cast<double>(keys.size());
  });
  return {.operation = {.table = table.name,
                        .index = name_in_operation(table, index),
                        .rows = std::ssize(keys),
                        .keys = keys_of(key, table.rows),
                        .adjacent = near && keys.size() > 1},
          .key = key};
}

Access find_access(const TableOptions& table, const JsonNode& statement,
                   ScriptEvaluator& evaluator) {
  if (const auto access = access_to_one_end(table, statement)) return *access;
  const double limit = limit_of(statement, evaluator);
  if (const auto access = access_to_queue(table, statement, limit, evaluator)) return *access;
  std::vector<Condition> conditions;
  for (const IndexOptions& index : table.indexes) {
    if (index.column.empty()) {
      throw InputError(fmt::format("index {} of {} needs a `column`", index.name, table.name));
    }
    conditions.push_back(condition_on(columns_of(index).front(), statement, evaluator));
    if (const std::vector<ScriptValue>& keys = conditions.back().equals; !keys.empty()) {
      return access_by_equality(table, index, keys, statement, limit, evaluator);
    }
  }
  const JsonNode order = statement["sortClause"].item(0)["SortBy"];
  for (std::size_t at = 0; at < conditions.size(); ++at) {
    const IndexOptions& index = table.indexes[at];
    const bool ordered = column_name(order["node"]) == columns_of(index).front();
    const bool stops_early = std::isfinite(limit) && (ordered || !order);
    if (conditions[at].from || conditions[at].to ||
        (stops_early && (ordered || !statement["whereClause"]))) {
      const bool descending = stops_early && order["sortby_dir"].text() == "SORTBY_DESC";
      return access_by_range(table, index, conditions[at], stops_early ? limit : HUGE_VAL,
                             descending);
    }
    if (conditions[at].unclear) {
      throw NeedsPlan("this condition on " + index.column);
    }
  }
  return {.operation = {.kind = OperationKind::sequential_scan, .table = table.name}};
}

}  // namespace pgwhatif::importers
