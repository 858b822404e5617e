// SQL as libpg_query parses it, and what a statement's text says about a table's indexes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "importers/json_node.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::importers {

/// The first statement's tree. Throws an InputError for bad syntax, or past the limits of size.
JsonNode parse_sql(const std::string& sql);
/// Equal for statements that differ only in their constants. Zero for what cannot be parsed.
std::uint64_t fingerprint_of(const std::string& sql);

/// The last part of a dotted name: a ColumnRef's `fields`, or a FuncCall's `funcname`.
std::string last_name(const JsonNode& parts);
/// The column that an expression is, or "".
std::string column_name(const JsonNode& expression);

/// The first locking clause at any depth.
RowLock lock_of(const JsonNode& statement);
bool skips_locked_rows(const JsonNode& statement);

std::vector<std::string> columns_of(const IndexOptions& index);
/// The first index that leads with this column.
const IndexOptions* index_on(const TableOptions& table, std::string_view column);
/// An operation's `index`, which is empty for the table's first.
std::string name_in_operation(const TableOptions& table, const IndexOptions& index);
/// The indexes whose columns the statement's SET lists assign to, as `changes_index` lists them.
std::string changed_indexes(const TableOptions& table, const JsonNode& statement);

}  // namespace pgwhatif::importers
