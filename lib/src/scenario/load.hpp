// Finds scenarios in files and among the built-in ones, and follows `extends`.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::schema {

/// Turns the value of a `script` key into transactions. The scenario is not yet checked.
using ScriptReader = std::vector<TransactionOptions> (*)(std::string_view scripts,
                                                         const std::filesystem::path& directory,
                                                         const Scenario& scenario, int clients);

/// What the public `load`, `from_toml` and `replace` do, which importers/load.cpp defines.
Scenario load_with(ScriptReader reader, const std::string& file_or_name,
                   const Overrides& overrides);
Scenario from_toml_with(ScriptReader reader, std::string_view text);
Scenario replace_with(ScriptReader reader, const Scenario& scenario, const Overrides& overrides);

}  // namespace pgwhatif::schema
