#include "importers/script/script_statement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

using enum OperationKind;

constexpr double kMaxBatchRows = 1e9;

/// The name of the first index whose column a SET list assigns to, or "".
std::string changed_index(const TableOptions& table, const JsonNode& assignments) {
  for (const JsonNode& assignment : assignments.items()) {
    const std::string column = assignment["ResTarget"]["name"].text();
    const IndexOptions* index = index_on(table, column);
    // Writing the same value back leaves the update HOT.
    if (index != nullptr && column_name(assignment["ResTarget"]["val"]) != column) {
      return index->name;
    }
  }
  return "";
}

/// The place of `column` in an INSERT's rows. Without a list, the primary key is taken as first.
std::optional<std::size_t> position_of(const TableOptions& table, const IndexOptions& index,
                                       const JsonNode& columns) {
  const std::vector<JsonNode> names = columns.items();
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (names[at]["ResTarget"]["name"].text() == index.column) return at;
  }
  if (!names.empty()) return std::nullopt;
  if (&index != table.indexes.data()) refuse("an upsert that does not list its columns");
  return 0;
}

/// Gives generate_series its first value, and returns its length.
std::int64_t read_series(const JsonNode& from, ScriptEvaluator& evaluator) {
  if (!from) return 1;
  const JsonNode range = from.item(0)["RangeFunction"];
  const JsonNode call = range["functions"].item(0)["List"]["items"].item(0)["FuncCall"];
  if (from.item(1) || last_name(call["funcname"]) != "generate_series" || call["args"].item(2)) {
    refuse("INSERT from a query", "use VALUES or generate_series(first, last)");
  }
  const ScriptValue first = evaluator.evaluate(call["args"].item(0));
  const ScriptValue last = evaluator.evaluate(call["args"].item(1));
  const double length = last.mean - first.mean + 1;
  if (!first.known || !last.known || length < 1 || length > kMaxBatchRows) {
    refuse("a series whose length is not known to be from 1 to a billion");
  }
  const JsonNode alias = range["alias"];
  evaluator.set_column(alias["colnames"] ? last_name(alias["colnames"])
                       : alias           ? alias["aliasname"].text()
                                         : "generate_series",
                       first);
  return std::llround(length);
}

}  // namespace

Duration sleep_time(double seconds) {
  if (std::isnan(seconds) || seconds < 0 || seconds > 86'400)
    throw InputError("a sleep must be from 0 to a day");
  return Duration(std::llround(seconds * 1e9));
}

Operation StatementReader::read(std::string_view sql,
                                const std::optional<std::string>& result_prefix) {
  const JsonNode tree = evaluator_.parse(sql);
  table_ = nullptr;
  const Operation operation = dispatch(tree);
  if (result_prefix) store_results(tree.members().front().second, *result_prefix);
  if (!in_transaction_ && !locked_.empty()) {
    refuse("SELECT FOR UPDATE of a row that the transaction does not change");
  }
  return operation;
}

Operation StatementReader::dispatch(const JsonNode& tree) {
  if (!tree.find_all("withClause").empty()) refuse("WITH", "write each part as a statement");
  if (tree.find_all("relname").size() > 1) {
    refuse("a statement on several tables", "write a statement for each");
  }
  if (!tree.find_all("SubLink").empty()) refuse("a subquery", R"(use \set or \gset)");
  if (const JsonNode node = tree["SelectStmt"]) return select(node);
  if (const JsonNode node = tree["UpdateStmt"]) return change(node, update);
  if (const JsonNode node = tree["DeleteStmt"]) return change(node, delete_);
  if (const JsonNode node = tree["InsertStmt"]) return insert(node);
  if (const JsonNode node = tree["TransactionStmt"]) {
    return transaction_control(node["kind"].text());
  }
  if (tree["VariableShowStmt"] || tree["VariableSetStmt"]) {
    if (tree["VariableSetStmt"]["name"].text() == "synchronous_commit") {
      refuse("SET synchronous_commit", "set postgres.synchronous_commit in the scenario");
    }
    return {.kind = compute};
  }
  refuse("this statement", "use SELECT, INSERT, UPDATE, DELETE, BEGIN and COMMIT");
}

Operation StatementReader::transaction_control(const std::string& kind) {
  if (kind == "TRANS_STMT_SAVEPOINT" || kind == "TRANS_STMT_RELEASE") return {.kind = compute};
  const bool begins = kind == "TRANS_STMT_BEGIN" || kind == "TRANS_STMT_START";
  if (!begins && kind != "TRANS_STMT_COMMIT") refuse("a rollback or a prepared transaction");
  // The server answers a second BEGIN or COMMIT with a warning and does nothing.
  if (begins == in_transaction_) return {.kind = compute};
  in_transaction_ = begins;
  return {.kind = begins ? begin : commit};
}

void StatementReader::use_table(const JsonNode& relation) {
  const std::string name = relation["relname"].text();
  if (name.empty()) refuse("a query that does not read one table directly");
  for (const std::string& wanted : {relation["schemaname"].text() + "." + name, name}) {
    const auto found = std::ranges::find(tables_, wanted, &TableOptions::name);
    if (found == tables_.end()) continue;
    table_ = &*found;
    return;
  }
  throw InputError(fmt::format("the dataset has no table {}", name));
}

Operation StatementReader::remember_key(Access access) {
  if (!access.key) return access.operation;
  const auto last = last_keys_.find(table_->name);
  access.operation.same_key =
      last != last_keys_.end() && last->second.same_as(*access.key) && access.key->draw != 0;
  last_keys_[table_->name] = *access.key;
  return access.operation;
}

Operation StatementReader::select(const JsonNode& statement) {
  if (statement["larg"] || statement["intoClause"]) refuse("UNION, INTERSECT, EXCEPT or INTO");
  if (!statement["fromClause"]) return select_without_table(statement);
  use_table(statement["fromClause"].item(0)["RangeVar"]);
  if (statement["lockingClause"]) locked_.insert(table_->name);
  return remember_key(find_access(*table_, statement, evaluator_));
}

Operation StatementReader::select_without_table(const JsonNode& statement) {
  for (const JsonNode& call : statement.find_all("FuncCall")) {
    const std::string name = last_name(call["funcname"]);
    if (name == "pg_sleep") {
      const double seconds = evaluator_.evaluate(call["args"].item(0)).mean;
      return {.kind = sleep, .time = sleep_time(seconds)};
    }
    if (!is_plain_function(name)) {
      refuse(fmt::format("a call of {}()", name), "write the statements that it runs");
    }
  }
  return {.kind = compute};
}

Operation StatementReader::change(const JsonNode& statement, OperationKind kind) {
  use_table(statement["relation"]);
  if (statement["fromClause"] || statement["usingClause"]) refuse("a join", "use IN (...)");
  const Access access = find_access(*table_, statement, evaluator_);
  if (!access.key) refuse("a change of rows that no index finds");
  if (access.key->per_client) {
    refuse("a row of each client's own", "draw its key from a range as wide as the table");
  }
  Operation operation = remember_key(access);
  if (operation.kind == range_scan) operation.adjacent = true;
  operation.kind = kind;
  operation.changes_index = changed_index(*table_, statement["targetList"]);
  locked_.erase(table_->name);
  return operation;
}

Operation StatementReader::insert(const JsonNode& statement) {
  use_table(statement["relation"]);
  const JsonNode source = statement["selectStmt"]["SelectStmt"];
  std::vector<JsonNode> rows;
  for (const JsonNode& row : source["valuesLists"].items()) rows.push_back(row["List"]["items"]);
  if (rows.empty()) rows.push_back(source["targetList"]);
  const std::int64_t count = std::ssize(rows) * read_series(source["fromClause"], evaluator_);
  if (statement["onConflictClause"] && !table_->indexes.empty()) {
    return upsert(statement, rows, count);
  }
  return {.kind = OperationKind::insert, .table = table_->name, .rows = count};
}

Operation StatementReader::upsert(const JsonNode& statement, const std::vector<JsonNode>& rows,
                                  std::int64_t count) {
  const JsonNode clause = statement["onConflictClause"];
  const std::string column = clause["infer"]["indexElems"].item(0)["IndexElem"]["name"].text();
  const IndexOptions* index = column.empty() ? table_->indexes.data() : index_on(*table_, column);
  if (index == nullptr)
    throw InputError(fmt::format("{} has no index on {}", table_->name, column));

  const auto position = position_of(*table_, *index, statement["cols"]);
  std::vector<ScriptValue> keys;
  for (const JsonNode& row : rows) {
    const JsonNode value = position ? row.item(*position) : JsonNode();
    keys.push_back(evaluator_.evaluate(value["ResTarget"] ? value["ResTarget"]["val"] : value));
  }
  Operation operation = remember_key(access_by_keys(*table_, *index, keys));
  operation.rows = count;
  if (count > std::ssize(rows)) operation.adjacent = keys.front().span() >= keys.front().distinct;
  // A key that the script does not draw comes from a sequence or the like.
  const auto existing = static_cast<double>(table_->rows);
  operation.new_share = keys.front().known ? 1 - keys.front().share_up_to(existing) : 1;
  if (clause["action"].text() == "ONCONFLICT_UPDATE") {
    operation.kind = OperationKind::upsert;
    operation.changes_index = changed_index(*table_, clause["targetList"]);
    locked_.erase(table_->name);
  } else if (operation.new_share >= 0.95) {
    operation = {.kind = OperationKind::insert, .table = table_->name, .rows = count};
  } else if (std::exchange(operation.new_share, 0) > 0.05) {
    refuse("DO NOTHING on a mixture of old and new keys", "use DO UPDATE, or a plain INSERT");
  }
  return operation;
}

ScriptValue StatementReader::result_value(const JsonNode& expression) {
  if (table_ == nullptr) return evaluator_.evaluate(expression);
  const JsonNode call = expression["FuncCall"];
  const std::string function = last_name(call["funcname"]);
  const bool of_key = index_on(*table_, column_name(call["args"].item(0))) != nullptr;
  if (function == "min" && of_key) return ScriptValue::constant(1);
  if (function == "count" || (function == "max" && of_key)) {
    return ScriptValue::constant(static_cast<double>(table_->rows));
  }
  const ScriptValue value = ScriptValue::unknown(evaluator_.next_draw());
  // Asking for this key later finds the row that the statement has just touched.
  if (index_on(*table_, column_name(expression)) != nullptr) last_keys_[table_->name] = value;
  return value;
}

void StatementReader::store_results(const JsonNode& statement, const std::string& prefix) {
  const bool returning = static_cast<bool>(statement["relation"]);
  // From the grammar of PostgreSQL 18, RETURNING has a clause of its own.
  const JsonNode returned = statement["returningList"] ? statement["returningList"]
                                                       : statement["returningClause"]["exprs"];
  for (const JsonNode& target : (returning ? returned : statement["targetList"]).items()) {
    const JsonNode value = target["ResTarget"]["val"];
    std::string name = target["ResTarget"]["name"].text();
    if (name.empty()) name = column_name(value) + last_name(value["FuncCall"]["funcname"]);
    evaluator_.set(prefix + name, result_value(value));
  }
}

}  // namespace pgwhatif::importers
