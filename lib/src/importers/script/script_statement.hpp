// Turns a script's SQL statements, one after another, into operations.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "importers/script/script_access.hpp"

namespace pgwhatif::importers {

Duration sleep_time(double seconds);

class StatementReader {
 public:
  StatementReader(std::span<const TableOptions> tables, ScriptEvaluator& evaluator)
      : tables_(tables), evaluator_(evaluator) {}

  /// With a prefix, the statement's columns become variables, as under `\gset`.
  Operation read(std::string_view sql, const std::optional<std::string>& result_prefix);
  [[nodiscard]] bool in_transaction() const { return in_transaction_; }

 private:
  Operation dispatch(const JsonNode& tree);
  Operation transaction_control(const std::string& kind);
  Operation select(const JsonNode& statement);
  Operation select_without_table(const JsonNode& statement);
  Operation change(const JsonNode& statement, OperationKind kind);
  Operation insert(const JsonNode& statement);
  Operation upsert(const JsonNode& statement, const std::vector<JsonNode>& rows,
                   std::int64_t count);
  Operation remember_key(Access access);
  void use_table(const JsonNode& relation);
  void store_results(const JsonNode& statement, const std::string& prefix);
  ScriptValue result_value(const JsonNode& expression);

  std::span<const TableOptions> tables_;
  ScriptEvaluator& evaluator_;
  const TableOptions* table_ = nullptr;           ///< Of the current statement.
  std::map<std::string, ScriptValue> last_keys_;  ///< By table.
  std::set<std::string> locked_;                  ///< Tables that await the write of FOR UPDATE.
  bool in_transaction_ = false;
};

}  // namespace pgwhatif::importers
