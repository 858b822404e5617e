#include "importers/script/script_statement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "importers/explain/plan_tables.hpp"
#include "importers/scan.hpp"
#include "importers/script/planned_keys.hpp"

namespace pgwhatif::importers {
namespace {

using enum OperationKind;

/// Checked before parsing, since such statements often have a variable within a name.
void refuse_definitions(std::string_view sql) {
  const std::string_view word = split_first_word(sql).first;
  if (!contains(" alter create drop truncate ", " " + to_lower(word) + " ")) return;
  refuse(fmt::format("this statement, {},", word),
         "describe tables under [[dataset.tables]], and leave it out of the script");
}

bool selects_all_columns(const JsonNode& statement) {
  return std::ranges::any_of(statement["targetList"].items(), [](const JsonNode& target) {
    return !target["ResTarget"]["val"]["ColumnRef"].find_all("A_Star").empty();
  });
}

/// Whether a statement's plan can say no more than its text.
bool needs_no_plan(const JsonNode& tree) {
  const auto is_known = [](const JsonNode& call) {
    const std::string name = last_name(call["funcname"]);
    return name == "pg_sleep" || is_plain_function(name);
  };
  return tree.find_all("relname").empty() && tree.find_all("fromClause").empty() &&
         std::ranges::all_of(tree.find_all("FuncCall"), is_known);
}

}  // namespace

Duration sleep_time(double seconds) {
  if (std::isnan(seconds) || seconds < 0 || seconds > 86'400)
    throw InputError("a sleep must be from 0 to a day");
  return Duration(std::llround(seconds * 1e9));
}

std::vector<Operation> StatementReader::read(std::string_view sql,
                                             const std::optional<std::string>& result_prefix,
                                             const PlannedStatement* plans) {
  refuse_definitions(sql);
  tree_ = evaluator_.parse(sql);
  if (!tree_) throw InputError("the statement is empty");
  table_ = nullptr;
  std::vector<Operation> operations =
      plans == nullptr || needs_no_plan(tree_) ? dispatch() : follow(*plans);
  if (result_prefix) store_results(tree_.members().front().second, *result_prefix);
  if (!in_transaction_ && !scanned_for_update_.empty()) {
    throw NeedsPlan("SELECT FOR UPDATE of rows that no index finds");
  }
  return operations;
}

std::vector<Operation> StatementReader::dispatch() {
  if (!tree_.find_all("withClause").empty()) throw NeedsPlan("WITH");
  if (tree_["MergeStmt"]) throw NeedsPlan("MERGE");
  if (tree_.find_all("relname").size() > 1) throw NeedsPlan("a statement on several tables");
  if (!tree_.find_all("SubLink").empty()) throw NeedsPlan("a subquery");
  if (const JsonNode node = tree_["SelectStmt"]) return {select(node)};
  if (const JsonNode node = tree_["UpdateStmt"]) return {change(node, update)};
  if (const JsonNode node = tree_["DeleteStmt"]) return {change(node, delete_)};
  if (const JsonNode node = tree_["InsertStmt"]) return insert(node);
  if (const JsonNode node = tree_["CopyStmt"]) return {copy(node)};
  if (const JsonNode node = tree_["TransactionStmt"]) {
    return {transaction_control(node["kind"].text())};
  }
  if (tree_["VariableShowStmt"] || tree_["VariableSetStmt"]) {
    if (tree_["VariableSetStmt"]["name"].text() == "synchronous_commit") {
      refuse("SET synchronous_commit", "set postgres.synchronous_commit in the scenario");
    }
    return {{.kind = compute}};
  }
  refuse("this statement", "use SELECT, INSERT, UPDATE, DELETE, BEGIN, COMMIT and ROLLBACK");
}

/// The plans give the steps, and the script's variables their keys.
std::vector<Operation> StatementReader::follow(const PlannedStatement& plans) {
  if (const auto omissions = plans.omissions(); !omissions.empty()) throw InputError(omissions[0]);
  const bool listed = inserts_listed_rows(tree_["InsertStmt"]);
  std::vector<Operation> operations;
  // The draws say more about new and old keys than the plan's few rows do.
  if (listed) operations = insert(tree_["InsertStmt"]);
  for (const PlannedStatement::Step& step : plans.steps(tree_)) {
    if (listed && !step.nested) continue;
    Operation& operation = operations.emplace_back(step.operation);
    if (operations.size() > 1 && operation.step == StepLink::statement) {
      operation.step = StepLink::next;
    }
    if (step.table == nullptr) continue;
    if (!step.nested) table_ = step.table;
    const Access access = planned_access(step, tree_, evaluator_);
    if (access.key && operation.step != StepLink::each_row) {
      const bool same_in_plan = step.nested && operation.same_key;
      operation = remember_key(*step.table, {operation, access.key});
      operation.same_key = operation.same_key || same_in_plan;
    } else if (step.index != nullptr) {
      last_keys_.erase(step.table->name);
    }
    operation.keys = access.operation.keys;
    if (plans.executions() == 1) prefer_declared_rows(step, operation);
    if (operation.kind == delete_) deleted_.insert(operation.table);
    if (operation.kind == delete_ || operation.kind == update) {
      scanned_for_update_.erase(operation.table);
    }
  }
  const auto is_on_other_table = [&](const Operation& each) {
    return !each.table.empty() && each.table != table_->name;
  };
  if (!listed && table_ != nullptr && std::ranges::any_of(operations, is_on_other_table)) {
    table_ = nullptr;
  }
  return operations;
}

Operation StatementReader::transaction_control(const std::string& kind) {
  if (kind == "TRANS_STMT_SAVEPOINT" || kind == "TRANS_STMT_RELEASE") return {.kind = compute};
  const bool begins = kind == "TRANS_STMT_BEGIN" || kind == "TRANS_STMT_START";
  const bool commits = kind == "TRANS_STMT_COMMIT";
  if (!begins && !commits && kind != "TRANS_STMT_ROLLBACK") {
    refuse("a rollback to a savepoint, or a prepared transaction,");
  }
  // The server answers a second BEGIN or COMMIT with a warning and does nothing.
  if (begins == in_transaction_) return {.kind = compute};
  in_transaction_ = begins;
  return {.kind = begins ? begin : commits ? commit : rollback};
}

void StatementReader::use_table(const JsonNode& relation) {
  const std::string name = relation["relname"].text();
  if (name.empty()) throw NeedsPlan("a query that does not read one table directly");
  table_ = find_relation(tables_, relation["schemaname"].text(), name);
  if (table_ == nullptr) throw InputError(fmt::format("the dataset has no table {}", name));
}

bool StatementReader::is_last_key(const TableOptions& table, const ScriptValue& key) const {
  const auto last = last_keys_.find(table.name);
  return last != last_keys_.end() && last->second.same_as(key) && key.draw != 0;
}

Operation StatementReader::remember_key(const TableOptions& table, Access access) {
  if (!access.key) return access.operation;
  access.operation.same_key = is_last_key(table, *access.key);
  last_keys_[table.name] = *access.key;
  deleted_.erase(table.name);
  return access.operation;
}

Operation StatementReader::select(const JsonNode& statement) {
  if (statement["intoClause"]) refuse("SELECT INTO");
  if (statement["larg"]) throw NeedsPlan("UNION, INTERSECT or EXCEPT");
  if (!statement["fromClause"]) return select_without_table(statement);
  use_table(statement["fromClause"].item(0)["RangeVar"]);
  Operation operation = remember_key(*table_, find_access(*table_, statement, evaluator_));
  operation.toast = table_->toast.share > 0 && selects_all_columns(statement);
  if (operation.kind != sequential_scan) {
    operation.lock = lock_of(statement);
  } else if (statement["lockingClause"]) {
    scanned_for_update_.insert(table_->name);
  }
  return operation;
}

Operation StatementReader::select_without_table(const JsonNode& statement) {
  for (const JsonNode& call : statement.find_all("FuncCall")) {
    const std::string name = last_name(call["funcname"]);
    if (name == "pg_sleep") {
      const double seconds = evaluator_.evaluate(call["args"].item(0)).mean;
      return {.kind = sleep, .time = sleep_time(seconds)};
    }
    if (!is_plain_function(name)) throw NeedsPlan(fmt::format("a call of {}()", name));
  }
  return {.kind = compute};
}

Operation StatementReader::change(const JsonNode& statement, OperationKind kind) {
  use_table(statement["relation"]);
  if (statement["fromClause"] || statement["usingClause"]) throw NeedsPlan("a join");
  const Access access = find_access(*table_, statement, evaluator_);
  if (!access.key) throw NeedsPlan("a change of rows that no index finds");
  if (access.key->per_client) {
    refuse("a row of each client's own", "draw its key from a range as wide as the table");
  }
  Operation operation = remember_key(*table_, access);
  if (operation.kind == range_scan) operation.adjacent = true;
  operation.kind = kind;
  if (kind == update) operation.changes_index = changed_indexes(*table_, tree_);
  if (kind == delete_) deleted_.insert(table_->name);
  scanned_for_update_.erase(table_->name);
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
