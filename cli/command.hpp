#pragma once

#include <string>
#include <vector>

namespace pgwhatif::cli {

/// Runs `pgwhatif ARGUMENTS...` and returns its exit status. Handles SIGINT and SIGTERM meanwhile.
int run_command(const std::vector<std::string>& arguments);

}  // namespace pgwhatif::cli
