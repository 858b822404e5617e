#pragma once

#include <optional>
#include <string>

#include "core/units.hpp"
#include "scenario/embedded.hpp"
#include "scenario/node.hpp"

namespace pgwhatif {

/// From one of the files in models/ that the experiments write.
inline std::optional<double> measured_error(const std::string& file, const std::string& key) {
  schema::Node errors = schema::parse_toml(embedded_text(file).value_or(""), "models/" + file);
  const std::optional<schema::Node> found = errors.take(key);
  return found ? std::optional(parse_number(found->value())) : std::nullopt;
}

}  // namespace pgwhatif
