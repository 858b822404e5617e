// What the model makes of each PostgreSQL setting, and how the versions differ.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace pgwhatif {

enum class SettingClass : std::uint8_t {
  modelled,    ///< A parameter under [postgres].
  irrelevant,  ///< Accepted in silence.
  unmodelled,  ///< Would matter, so is kept and warned about.
  unknown,     ///< Not a setting of versions 15 to 18.
};

/// Takes a name in any case, without "postgres.".
SettingClass classify_setting(std::string_view name);

/// How a setting stood before a version of PostgreSQL.
struct SettingHistory {
  std::string_view name;
  int changed_in;
  std::string_view value_before;
  bool existed_before;  ///< If not, `value_before` is how those versions always behave.
};

/// Newest change first.
std::span<const SettingHistory> setting_history();

}  // namespace pgwhatif
