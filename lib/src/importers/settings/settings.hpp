// PostgreSQL's settings, from configuration files and from dumps of pg_settings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importers/importer.hpp"

namespace pgwhatif::importers {

/// A value may hold a password, so none is ever put in a message as it stands.
struct Setting {
  std::string name{};
  std::string value{};
  std::string file{};
  int line = 0;
  std::optional<bool> is_default = false;  ///< Empty: the source does not say.
};

/// pg_settings' "16384" and "8kB" as "131072kB".
std::string with_unit(const std::string& value, std::string_view unit);

bool is_configuration(std::string_view text);
/// In the order that the server reads them, with those of included files.
std::vector<Setting> read_configuration(const Source& source, Findings& findings);

bool is_settings_dump(std::string_view text);
std::vector<Setting> read_settings_dump(const Source& source);

/// The last value of a setting wins.
void apply_settings(const std::vector<Setting>& settings, OriginKind kind, Findings& findings);

}  // namespace pgwhatif::importers
