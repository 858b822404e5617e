// Turns a script's SQL statements, one after another, into operations.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "importers/explain/planned_statement.hpp"
#include "importers/script/script_access.hpp"

namespace pgwhatif::importers {

Duration sleep_time(double seconds);
/// Whether an InsertStmt takes its rows from VALUES or a series, and so reads no table.
bool inserts_listed_rows(const JsonNode& statement);

class StatementReader {
 public:
  StatementReader(std::span<const TableOptions> tables, ScriptEvaluator& evaluator)
      : tables_(tables), evaluator_(evaluator) {}

  /// With a prefix, the statement's columns become variables, as under `\gset`. `plans` may be
  /// null.
  std::vector<Operation> read(std::string_view sql, const std::optional<std::string>& result_prefix,
                              const PlannedStatement* plans);
  [[nodiscard]] bool in_transaction() const { return in_transaction_; }

 private:
  std::vector<Operation> dispatch();
  std::vector<Operation> follow(const PlannedStatement& plans);
  Operation transaction_control(const std::string& kind);
  Operation select(const JsonNode& statement);
  Operation select_without_table(const JsonNode& statement);
  Operation change(const JsonNode& statement, OperationKind kind);
  std::vector<Operation> insert(const JsonNode& statement);
  void check_parents(const JsonNode& statement, const JsonNode& row,
                     std::vector<Operation>& operations);
  Operation copy(const JsonNode& statement);
  Operation upsert(const JsonNode& statement, const std::vector<JsonNode>& rows,
                   std::int64_t count);
  [[nodiscard]] bool is_last_key(const TableOptions& table, const ScriptValue& key) const;
  Operation remember_key(const TableOptions& table, Access access);
  void use_table(const JsonNode& relation);
  void store_results(const JsonNode& statement, const std::string& prefix);
  ScriptValue result_value(const JsonNode& expression);

  std::span<const TableOptions> tables_;
  ScriptEvaluator& evaluator_;
  JsonNode tree_;                                 ///< Of the current statement.
  const TableOptions* table_ = nullptr;           ///< Of the current statement.
  std::map<std::string, ScriptValue> last_keys_;  ///< By table.
  std::set<std::string> deleted_;                 ///< Tables whose last key has just been deleted.
  /// Tables in which FOR UPDATE used no index, so that only a later change takes the lock.
  std::set<std::string> scanned_for_update_;
  bool in_transaction_ = false;
};

}  // namespace pgwhatif::importers
