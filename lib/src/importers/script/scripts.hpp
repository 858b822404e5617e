// `script = "read.sql@9, write.sql"`: pgbench scripts as transactions.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

/// Each script is a file under `directory` or one of pgbench's own. Throws InputError.
std::vector<TransactionOptions> read_scripts(std::string_view scripts,
                                             const std::filesystem::path& directory,
                                             const Scenario& scenario, int clients);

}  // namespace pgwhatif
