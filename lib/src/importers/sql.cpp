#include "importers/sql.hpp"

#include <fmt/core.h>
#include <pg_query.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

constexpr std::size_t kMaxStatementBytes = 100'000;
constexpr std::ptrdiff_t kMaxOperators = 2'000;  // libpg_query recurses once for each in a chain.

bool is_too_long(const std::string& sql) {
  const auto is_operator = [](char character) {
    return std::string_view("+-*/%^|&#:").find(character) != std::string_view::npos;
  };
  return sql.size() > kMaxStatementBytes || std::ranges::count_if(sql, is_operator) > kMaxOperators;
}

/// The SET lists of UPDATE, ON CONFLICT and MERGE on this table.
std::vector<JsonNode> set_lists(const TableOptions& table, const JsonNode& statement) {
  std::vector<JsonNode> lists;
  for (const std::string_view command : {"UpdateStmt", "InsertStmt", "MergeStmt"}) {
    for (const JsonNode& change : statement.find_all(command)) {
      if (!("." + table.name).ends_with("." + change["relation"]["relname"].text())) continue;
      lists.push_back(change["targetList"]);
      lists.push_back(change["onConflictClause"]["targetList"]);
      for (const JsonNode& clause : change.find_all("MergeWhenClause")) {
        if (clause["commandType"].text() == "CMD_UPDATE") lists.push_back(clause["targetList"]);
      }
    }
  }
  return lists;
}

}  // namespace

JsonNode parse_sql(const std::string& sql) {
  if (is_too_long(sql)) {
    throw InputError(fmt::format("a statement may have {} bytes and {} operators at most",
                                 kMaxStatementBytes, kMaxOperators));
  }
  const PgQueryParseResult parsed = pg_query_parse(sql.c_str());
  const bool failed = parsed.error != nullptr;
  const std::string text = failed ? parsed.error->message : parsed.parse_tree;
  pg_query_free_parse_result(parsed);
  if (failed) throw InputError(text);
  return JsonNode::parse(text)["stmts"].item(0)["stmt"];
}

std::uint64_t fingerprint_of(const std::string& sql) {
  if (sql.empty() || is_too_long(sql)) return 0;
  const PgQueryFingerprintResult result = pg_query_fingerprint(sql.c_str());
  const std::uint64_t fingerprint = result.error == nullptr ? result.fingerprint : 0;
  pg_query_free_fingerprint_result(result);
  return fingerprint;
}

std::string last_name(const JsonNode& parts) {
  const std::vector<JsonNode> items = parts.items();
  return items.empty() ? "" : items.back()["String"]["sval"].text();
}

std::string column_name(const JsonNode& expression) {
  return last_name(expression["ColumnRef"]["fields"]);
}

RowLock lock_of(const JsonNode& statement) {
  const std::vector<JsonNode> clauses = statement.find_all("LockingClause");
  if (clauses.empty()) return RowLock::none;
  return clauses[0]["strength"].text().ends_with("SHARE") ? RowLock::key_share : RowLock::update;
}

bool skips_locked_rows(const JsonNode& statement) {
  return std::ranges::any_of(statement.find_all("waitPolicy"), [](const JsonNode& policy) {
    return policy.text() == "LockWaitSkip";
  });
}

std::vector<std::string> columns_of(const IndexOptions& index) {
  std::vector<std::string> columns;
  for (const std::string_view column : split(index.column, ',')) columns.emplace_back(trim(column));
  return columns;
}

const IndexOptions* index_on(const TableOptions& table, std::string_view column) {
  const auto found = std::ranges::find_if(table.indexes, [&](const IndexOptions& index) {
    return !index.column.empty() && columns_of(index).front() == column;
  });
  return found == table.indexes.end() ? nullptr : &*found;
}

std::string name_in_operation(const TableOptions& table, const IndexOptions& index) {
  return &index == table.indexes.data() ? "" : index.name;
}

std::string changed_indexes(const TableOptions& table, const JsonNode& statement) {
  std::set<std::string> assigned;
  for (const JsonNode& list : set_lists(table, statement)) {
    for (const JsonNode& assignment : list.items()) {
      const std::string column = assignment["ResTarget"]["name"].text();
      // Writing the same value back leaves the update HOT.
      if (column_name(assignment["ResTarget"]["val"]) != column) assigned.insert(column);
    }
  }
  std::vector<std::string> names;
  for (const IndexOptions& index : table.indexes) {
    const auto is_assigned = [&](const std::string& column) { return assigned.contains(column); };
    if (!index.name.empty() && std::ranges::any_of(columns_of(index), is_assigned)) {
      names.push_back(index.name);
    }
  }
  return join(names, ", ");
}

}  // namespace pgwhatif::importers
