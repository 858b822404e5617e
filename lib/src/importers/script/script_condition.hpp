// What a statement's WHERE clauses say about a column, in terms of the script's variables.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "importers/script/script_expression.hpp"

namespace pgwhatif::importers {

struct Condition {
  std::vector<ScriptValue> equals{};
  std::optional<ScriptValue> from{};
  std::optional<ScriptValue> to{};
  std::optional<ScriptValue> matches{};  ///< By another operator, such as @> or LIKE.
  JsonNode equal_column{};               ///< As in a join.
  bool unclear = false;

  [[nodiscard]] bool has_value() const { return !equals.empty() || from || to || matches; }
};

/// With a `qualifier`, the column under any other table's name is another column.
Condition read_condition(std::span<const JsonNode> clauses, const std::string& column,
                         const std::string& qualifier, ScriptEvaluator& evaluator);

/// "t" in `t.id`, or "".
std::string qualifier_of(const JsonNode& expression);

}  // namespace pgwhatif::importers
