#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace pgwhatif::recording {

using Json = nlohmann::json;

/// The member, or null. Iterating over null gives nothing.
inline const Json& member(const Json& object, const std::string& key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

inline std::string text_of(const Json& object, const std::string& key) {
  const Json& value = member(object, key);
  return value.is_string() ? value.get<std::string>() : "";
}

inline double number_of(const Json& object, const std::string& key) {
  const Json& value = member(object, key);
  return value.is_number() ? value.get<double>() : 0;
}

}  // namespace pgwhatif::recording
