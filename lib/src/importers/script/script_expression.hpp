// SQL and pgbench's expressions, which are a subset of SQL's, parsed by libpg_query.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importers/script/script_value.hpp"
#include "importers/sql.hpp"

namespace pgwhatif::importers {

/// Whether the function is one of PostgreSQL's own that touch no table.
bool is_plain_function(std::string_view name);

/// A script's variables. Evaluates the expressions of the text that it parsed last.
class ScriptEvaluator {
 public:
  void set(const std::string& name, const ScriptValue& value) { variables_[name] = value; }
  /// Gives a column of the current statement a value, as generate_series does.
  void set_column(const std::string& name, const ScriptValue& value) { columns_[name] = value; }
  /// Null for a variable that is not set.
  [[nodiscard]] const ScriptValue* find(const std::string& name) const {
    return variables_.contains(name) ? &variables_.at(name) : nullptr;
  }
  int next_draw() { return ++draws_; }

  /// One SQL statement's parse tree. Its `:variables` become parameters.
  JsonNode parse(std::string_view statement);
  /// The text that `parse` would read, were every variable set.
  static std::string with_parameters(std::string_view statement);
  ScriptValue evaluate(const JsonNode& expression);
  /// The right-hand side of `\set`.
  ScriptValue evaluate_text(std::string_view expression);

 private:
  std::string bind_variables(std::string_view statement);
  [[nodiscard]] ScriptValue literal(const JsonNode& constant) const;
  ScriptValue operation(const JsonNode& node);
  ScriptValue logic(const JsonNode& node);
  ScriptValue cases(const JsonNode& node);
  ScriptValue call(const std::string& name, const JsonNode& arguments);
  std::optional<ScriptValue> draw(const std::string& name, const std::vector<ScriptValue>& values);

  std::map<std::string, ScriptValue, std::less<>> variables_;
  std::map<std::string, ScriptValue> columns_;
  std::vector<ScriptValue> parameters_;
  std::string sql_;
  std::string variable_in_name_;  ///< Of the current statement, as in `t_:n`.
  bool takes_any_variable_ = false;
  int draws_ = 0;
};

}  // namespace pgwhatif::importers
