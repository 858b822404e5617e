// An operand can name a built-in scenario, a scenario file or a result file.
#pragma once

#include <string>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::cli {

/// By its content or, so that a damaged one is reported as such, by its extension.
bool is_result_file(const std::string& path);

/// From a result file, this is the scenario that was run.
Scenario load_scenario(const std::string& source, const Overrides& overrides);

/// Throws InputError unless a result can be saved there without replacing a file of another kind.
void check_result_output(const std::string& path);

}  // namespace pgwhatif::cli
