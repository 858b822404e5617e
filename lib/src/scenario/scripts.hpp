// `script = "read.sql@9, write.sql"`: pgbench scripts as transactions.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif {

/// Each script is a file under `directory` or one of pgbench's own. Throws InputError.
std::vector<TransactionOptions> read_scripts(std::string_view scripts,
                                             const std::filesystem::path& directory,
                                             const DatasetOptions& dataset, int clients);

}  // namespace pgwhatif
