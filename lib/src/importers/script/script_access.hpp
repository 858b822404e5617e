// Which rows a statement's WHERE, ORDER BY and LIMIT reach, and by which index.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "importers/script/script_expression.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::importers {

struct Access {
  Operation operation{};  ///< A lookup, a range scan or a sequential scan.
  std::optional<ScriptValue> key{};
};

/// Throws the InputError for a construct that the model has no operation for.
[[noreturn]] void refuse(std::string_view what, std::string_view advice = "");

const IndexOptions* index_on(const TableOptions& table, std::string_view column);

/// A lookup of each of `keys`, which are not empty.
Access access_by_keys(const TableOptions& table, const IndexOptions& index,
                      const std::vector<ScriptValue>& keys);

Access find_access(const TableOptions& table, const JsonNode& statement,
                   ScriptEvaluator& evaluator);

}  // namespace pgwhatif::importers
