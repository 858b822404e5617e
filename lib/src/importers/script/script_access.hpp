// Which rows a statement's WHERE, ORDER BY and LIMIT reach, and by which index.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "importers/script/script_expression.hpp"
#include "pgwhatif/errors.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::importers {

struct Access {
  Operation operation{};  ///< A lookup, a range scan or a sequential scan.
  std::optional<ScriptValue> key{};
};

/// Throws the InputError for a construct that the model has no operation for.
[[noreturn]] void refuse(std::string_view what, std::string_view advice = "");

/// The refusal of a statement that could be modelled from its plan.
class NeedsPlan : public InputError {
 public:
  explicit NeedsPlan(std::string_view what);
};

/// A lookup of each of `keys`, which are not empty.
Access access_by_keys(const TableOptions& table, const IndexOptions& index,
                      const std::vector<ScriptValue>& keys);

/// Refuses keys that are taken as row numbers and lie outside the table.
void check_key_range(const TableOptions& table, const ScriptValue& key);

Access find_access(const TableOptions& table, const JsonNode& statement,
                   ScriptEvaluator& evaluator);

}  // namespace pgwhatif::importers
