// The part of StatementReader that reads INSERT and COPY.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "importers/script/script_statement.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kMaxBatchRows = 1e9;

JsonNode series_call(const JsonNode& from) {
  const JsonNode call =
      from.item(0)["RangeFunction"]["functions"].item(0)["List"]["items"].item(0)["FuncCall"];
  const bool plain =
      !from.item(1) && last_name(call["funcname"]) == "generate_series" && !call["args"].item(2);
  return plain ? call : JsonNode();
}

/// Gives generate_series its first value, and returns its length.
std::int64_t read_series(const JsonNode& from, ScriptEvaluator& evaluator) {
  if (!from) return 1;
  const JsonNode call = series_call(from);
  if (!call) throw NeedsPlan("INSERT from a query");
  const ScriptValue first = evaluator.evaluate(call["args"].item(0));
  const ScriptValue last = evaluator.evaluate(call["args"].item(1));
  const double length = last.mean - first.mean + 1;
  if (!first.known || !last.known || length < 1 || length > kMaxBatchRows) {
    refuse("a series whose length is not known to be from 1 to a billion");
  }
  const JsonNode alias = from.item(0)["RangeFunction"]["alias"];
  evaluator.set_column(alias["colnames"] ? last_name(alias["colnames"])
                       : alias           ? alias["aliasname"].text()
                                         : "generate_series",
                       first);
  return std::llround(length);
}

/// What a row of an INSERT gives a column. Without a list of columns, only `place` can tell.
ScriptValue inserted_value(const JsonNode& statement, const JsonNode& row,
                           const std::string& column, const std::optional<std::size_t>& place,
                           ScriptEvaluator& evaluator) {
  const std::vector<JsonNode> names = statement["cols"].items();
  JsonNode value = names.empty() && place ? row.item(*place) : JsonNode();
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (names[at]["ResTarget"]["name"].text() == column) value = row.item(at);
  }
  return evaluator.evaluate(value["ResTarget"] ? value["ResTarget"]["val"] : value);
}

/// Without a list of columns, those of the primary key are taken as first.
ScriptValue inserted_key(const JsonNode& statement, const JsonNode& row, const TableOptions& table,
                         const IndexOptions& index, ScriptEvaluator& evaluator) {
  std::vector<std::string> columns = columns_of(index);
  if (columns.empty()) columns.emplace_back();
  std::vector<ScriptValue> parts;
  parts.reserve(columns.size());
  for (const std::string& column : columns) {
    parts.push_back(inserted_value(statement, row, column, parts.size(), evaluator));
  }
  return composite(parts, table.rows);
}

}  // namespace

bool inserts_listed_rows(const JsonNode& statement) {
  const JsonNode from = statement["selectStmt"]["SelectStmt"]["fromClause"];
  return statement && (!from || series_call(from)) && statement.find_all("SubLink").empty() &&
         !statement["withClause"];
}

std::vector<Operation> StatementReader::insert(const JsonNode& statement) {
  use_table(statement["relation"]);
  const JsonNode source = statement["selectStmt"]["SelectStmt"];
  std::vector<JsonNode> rows;
  for (const JsonNode& row : source["valuesLists"].items()) rows.push_back(row["List"]["items"]);
  if (rows.empty()) rows.push_back(source["targetList"]);
  const std::int64_t count = std::ssize(rows) * read_series(source["fromClause"], evaluator_);
  std::vector<Operation> operations{
      {.kind = OperationKind::insert, .table = table_->name, .rows = count}};
  if (statement["onConflictClause"] && !table_->indexes.empty()) {
    operations[0] = upsert(statement, rows, count);
  } else if (deleted_.erase(table_->name) > 0) {
    operations[0].same_key = is_last_key(
        *table_, inserted_key(statement, rows[0], *table_, table_->indexes.front(), evaluator_));
  }
  if (operations[0].kind == OperationKind::insert) check_parents(statement, rows[0], operations);
  return operations;
}

void StatementReader::check_parents(const JsonNode& statement, const JsonNode& row,
                                    std::vector<Operation>& operations) {
  for (const ForeignKeyOptions& key : table_->foreign_keys) {
    const auto parent = std::ranges::find(tables_, key.table, &TableOptions::name);
    if (parent == tables_.end()) continue;
    const ScriptValue value = inserted_value(statement, row, key.column, std::nullopt, evaluator_);
    last_keys_[key.table] = value;
    const KeyOptions keys = keys_of(value, parent->rows);
    const bool says_more = keys.distribution != KeyDistribution::uniform || keys.first > 0 ||
                           keys.last < 1 || key.keys.distribution != KeyDistribution::uniform;
    // The model takes one step of its own on a parent for all the keys that refer to it.
    if (!value.has_range() || !says_more ||
        std::ranges::count(table_->foreign_keys, key.table, &ForeignKeyOptions::table) > 1) {
      continue;
    }
    // A second `each_row` would belong to the first parent's row, and not to the new one.
    const bool first = operations.size() == 1;
    operations.push_back({.table = key.table,
                          .index = key.index,
                          .rows = first ? 1 : operations[0].rows,
                          .keys = keys,
                          .step = first ? StepLink::each_row : StepLink::next,
                          .lock = RowLock::key_share});
  }
}

Operation StatementReader::upsert(const JsonNode& statement, const std::vector<JsonNode>& rows,
                                  std::int64_t count) {
  const JsonNode clause = statement["onConflictClause"];
  const std::string column = clause["infer"]["indexElems"].item(0)["IndexElem"]["name"].text();
  const IndexOptions* index = column.empty() ? table_->indexes.data() : index_on(*table_, column);
  if (index == nullptr) {
    throw InputError(fmt::format("{} has no index on {}", table_->name, column));
  }
  if (!statement["cols"] && index != table_->indexes.data()) {
    refuse("an upsert that does not list its columns");
  }
  std::vector<ScriptValue> keys;
  keys.reserve(rows.size());
  for (const JsonNode& row : rows) {
    keys.push_back(inserted_key(statement, row, *table_, *index, evaluator_));
  }
  const ScriptValue& key = keys.front();
  const bool updates = clause["action"].text() == "ONCONFLICT_UPDATE";
  Operation operation = remember_key(*table_, access_by_keys(*table_, *index, keys));
  operation.rows = count;
  if (count > std::ssize(rows)) operation.adjacent = key.span() >= key.distinct;
  // A key that the script does not draw comes from a sequence or the like.
  const bool drawn = key.known || (key.traced && updates);
  operation.new_share = drawn ? 1 - key.share_up_to(static_cast<double>(table_->rows)) : 1;
  if (updates) {
    operation.kind = OperationKind::upsert;
    operation.changes_index = changed_indexes(*table_, tree_);
    scanned_for_update_.erase(table_->name);
  } else if (operation.new_share >= 0.95) {
    operation = {.kind = OperationKind::insert, .table = table_->name, .rows = count};
  } else if (std::exchange(operation.new_share, 0) > 0.05) {
    refuse("DO NOTHING on a mixture of old and new keys", "use DO UPDATE, or a plain INSERT");
  }
  return operation;
}

Operation StatementReader::copy(const JsonNode& statement) {
  if (!statement["is_from"].is_true()) refuse("COPY TO", "write the SELECT that it stands for");
  if (!statement["filename"]) throw InputError("pgbench cannot run COPY FROM STDIN");
  use_table(statement["relation"]);
  const ScriptValue* rows = evaluator_.find("copy_rows");
  if (rows == nullptr || !rows->known || rows->mean < 1 || rows->mean > kMaxBatchRows) {
    refuse("COPY of an unknown number of rows", R"(put "\set copy_rows N" before it)");
  }
  return {.kind = OperationKind::copy, .table = table_->name, .rows = std::llround(rows->mean)};
}

}  // namespace pgwhatif::importers
