#include "importers/script/script_condition.hpp"

#include <algorithm>
#include <utility>

namespace pgwhatif::importers {
namespace {

class ConditionReader {
 public:
  ConditionReader(std::string column, std::string qualifier, ScriptEvaluator& evaluator)
      : column_(std::move(column)), qualifier_(std::move(qualifier)), evaluator_(evaluator) {}

  Condition read(std::span<const JsonNode> clauses) {
    for (const JsonNode& clause : clauses) add(clause);
    return condition_;
  }

 private:
  [[nodiscard]] bool mentions_column(const JsonNode& expression) const {
    return std::ranges::any_of(expression.find_all("ColumnRef"), [&](const JsonNode& reference) {
      return last_name(reference["fields"]) == column_;
    });
  }

  [[nodiscard]] bool is_column(const JsonNode& expression) const {
    const std::string qualifier = qualifier_of(expression);
    return column_name(expression) == column_ &&
           (qualifier.empty() || qualifier_.empty() || qualifier == qualifier_);
  }

  void add(const JsonNode& term) {
    if (term["BoolExpr"]["boolop"].text() == "AND_EXPR") {
      for (const JsonNode& part : term["BoolExpr"]["args"].items()) add(part);
    } else if (mentions_column(term) && !add_comparison(term["A_Expr"])) {
      condition_.unclear = true;
    }
  }

  bool add_comparison(const JsonNode& node) {
    const bool swapped = !is_column(node["lexpr"]);
    if (swapped && !is_column(node["rexpr"])) {
      // An index may be on an expression, such as lower(email).
      if (mentions_column(node["lexpr"]) && node["rexpr"].find_all("ColumnRef").empty()) {
        condition_.matches = evaluator_.evaluate(node["rexpr"]);
      }
      return false;
    }
    const JsonNode other = node[swapped ? "lexpr" : "rexpr"];
    if (other["ColumnRef"] && last_name(node["name"]) == "=") condition_.equal_column = other;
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
      condition_.matches = values.front();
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
  std::string qualifier_;
  ScriptEvaluator& evaluator_;
  Condition condition_;
};

}  // namespace

Condition read_condition(std::span<const JsonNode> clauses, const std::string& column,
                         const std::string& qualifier, ScriptEvaluator& evaluator) {
  return ConditionReader(column, qualifier, evaluator).read(clauses);
}

std::string qualifier_of(const JsonNode& expression) {
  const std::vector<JsonNode> parts = expression["ColumnRef"]["fields"].items();
  return parts.size() < 2 ? "" : parts[parts.size() - 2]["String"]["sval"].text();
}

}  // namespace pgwhatif::importers
