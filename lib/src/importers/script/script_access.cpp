#include "importers/script/script_access.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

/// What a WHERE clause says about one column.
struct Condition {
  std::vector<ScriptValue> equals{};
  std::optional<ScriptValue> from{};
  std::optional<ScriptValue> to{};
  bool unclear = false;
};

class ConditionReader {
 public:
  ConditionReader(std::string column, ScriptEvaluator& evaluator)
      : column_(std::move(column)), evaluator_(evaluator) {}

  Condition read(const JsonNode& where) {
    add(where);
    return condition_;
  }

 private:
  [[nodiscard]] bool mentions_column(const JsonNode& expression) const {
    return std::ranges::any_of(expression.find_all("ColumnRef"), [&](const JsonNode& reference) {
      return last_name(reference["fields"]) == column_;
    });
  }

  void add(const JsonNode& term) {
    if (term["BoolExpr"]["boolop"].text() == "AND_EXPR") {
      for (const JsonNode& part : term["BoolExpr"]["args"].items()) add(part);
    } else if (mentions_column(term) && !add_comparison(term["A_Expr"])) {
      condition_.unclear = true;
    }
  }

  bool add_comparison(const JsonNode& node) {
    const bool swapped = column_name(node["lexpr"]) != column_;
    if (swapped && column_name(node["rexpr"]) != column_) return false;
    const JsonNode other = node[swapped ? "lexpr" : "rexpr"];
    if (!other.find_all("ColumnRef").empty()) return false;
    for (const JsonNode& call : other.find_all("FuncCall")) {
      if (last_name(call["funcname"]) == "random") return false;  // Drawn again for each row.
    }
    const std::vector<ScriptValue> values = evaluate_list(other);
    const std::string symbol = last_name(node["name"]);
    if (values.empty()) return false;
    if (symbol == "=") {
      condition_.equals = values;
    } else if (symbol == "BETWEEN") {
      condition_.from = values.front();
      condition_.to = values.back();
    } else if (symbol == "<" || symbol == "<=" || symbol == ">" || symbol == ">=") {
      const bool lower = symbol.starts_with('>') != swapped;
      const ScriptValue step = ScriptValue::constant(symbol.ends_with('=') ? 0 : 1);
      (lower ? condition_.from : condition_.to) = combine(values[0], lower ? "+" : "-", step);
    } else {
      return false;
    }
    return true;
  }

  std::vector<ScriptValue> evaluate_list(const JsonNode& node) {
    if (node["TypeCast"]["arg"]["A_ArrayExpr"]) return evaluate_list(node["TypeCast"]["arg"]);
    const JsonNode list = node["List"] ? node["List"]["items"] : node["A_ArrayExpr"]["elements"];
    if (!list) return {evaluator_.evaluate(node)};
    std::vector<ScriptValue> values;
    for (const JsonNode& item : list.items()) values.push_back(evaluator_.evaluate(item));
    return values;
  }

  std::string column_;
  ScriptEvaluator& evaluator_;
  Condition condition_;
};

std::int64_t row_count(double rows, const TableOptions& table) {
  return std::llround(std::clamp(rows, 1.0, std::max(1.0, static_cast<double>(table.rows))));
}

bool is_primary(const TableOptions& table, const IndexOptions& index) {
  return &index == table.indexes.data();
}

Access access_by_equality(const TableOptions& table, const IndexOptions& index,
                          const std::vector<ScriptValue>& keys) {
  Access access = access_by_keys(table, index, keys);
  const ScriptValue& key = *access.key;
  if (!key.known) return access;
  const auto rows = static_cast<double>(table.rows);
  if (is_primary(table, index)) {
    if (key.share_up_to(rows) - key.share_up_to(-1) < 0.95) {
      throw InputError(fmt::format("keys run from {:.0f} to {:.0f}, but {} has {} rows", key.low,
                                   key.high, table.name, table.rows));
    }
    return access;
  }
  // Nothing says how many values another column has, but the range that is drawn from.
  if (key.is_constant()) refuse(fmt::format("a constant value of {}", index.column));
  Operation& operation = access.operation;
  operation.keys = key.shape;
  if (const std::int64_t matches = row_count(rows / key.span(), table); matches > 1) {
    operation.kind = OperationKind::range_scan;
    operation.rows *= matches;
  }
  return access;
}

Access access_by_range(const TableOptions& table, const IndexOptions& index,
                       const Condition& condition, double limit, bool descending) {
  const auto rows = static_cast<double>(table.rows);
  const ScriptValue from = condition.from.value_or(ScriptValue::constant(1));
  const ScriptValue to = condition.to.value_or(ScriptValue::constant(rows));
  const bool measurable = from.known && to.known;
  if (!measurable && std::isinf(limit)) {
    refuse(fmt::format("a range of {} whose length is unknown", index.column), "add a LIMIT");
  }
  const double length = measurable ? std::min(limit, to.mean - from.mean + 1) : limit;
  const ScriptValue start = descending ? combine(to, "-", ScriptValue::constant(length - 1)) : from;
  Access access = access_by_keys(table, index, {start});
  access.operation.kind = OperationKind::range_scan;
  access.operation.rows = row_count(length, table);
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

const IndexOptions* index_on(const TableOptions& table, std::string_view column) {
  const auto found = std::ranges::find(table.indexes, column, &IndexOptions::column);
  return found == table.indexes.end() || column.empty() ? nullptr : &*found;
}

Access access_by_keys(const TableOptions& table, const IndexOptions& index,
                      const std::vector<ScriptValue>& keys) {
  const ScriptValue& key = keys.front();
  const bool near = std::ranges::all_of(keys, [&](const ScriptValue& other) {
    return key.known && other.draw == key.draw &&
           std::abs(other.mean - key.mean) < static_cast<double>(keys.size());
  });
  return {.operation = {.table = table.name,
                        .index = is_primary(table, index) ? "" : index.name,
                        .rows = std::ssize(keys),
                        .keys = keys_of(key, table.rows),
                        .adjacent = near && keys.size() > 1},
          .key = key};
}

Access find_access(const TableOptions& table, const JsonNode& statement,
                   ScriptEvaluator& evaluator) {
  if (const auto access = access_to_one_end(table, statement)) return *access;
  std::vector<Condition> conditions;
  for (const IndexOptions& index : table.indexes) {
    if (index.column.empty()) {
      throw InputError(fmt::format("index {} of {} needs a `column`", index.name, table.name));
    }
    conditions.push_back(ConditionReader(index.column, evaluator).read(statement["whereClause"]));
    if (!conditions.back().equals.empty()) {
      return access_by_equality(table, index, conditions.back().equals);
    }
  }
  const JsonNode order = statement["sortClause"].item(0)["SortBy"];
  const double limit = limit_of(statement, evaluator);
  for (std::size_t at = 0; at < conditions.size(); ++at) {
    const IndexOptions& index = table.indexes[at];
    const bool ordered = column_name(order["node"]) == index.column;
    const bool stops_early = std::isfinite(limit) && (ordered || !order);
    if (conditions[at].from || conditions[at].to ||
        (stops_early && (ordered || !statement["whereClause"]))) {
      const bool descending = stops_early && order["sortby_dir"].text() == "SORTBY_DESC";
      return access_by_range(table, index, conditions[at], stops_early ? limit : HUGE_VAL,
                             descending);
    }
    if (conditions[at].unclear) {
      refuse(fmt::format("this condition on {}", index.column), "use =, IN, BETWEEN, < or >");
    }
  }
  return {.operation = {.kind = OperationKind::sequential_scan, .table = table.name}};
}

}  // namespace pgwhatif::importers
