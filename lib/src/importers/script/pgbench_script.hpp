// Reads a pgbench script as a list of operations.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif {

/// One pass through the script, named after the file. `text` is UTF-8 with LF line ends, `tables`
/// includes pgbench's own, `scale` is `:scale`, and `clients` bounds `:client_id`. Throws an
/// InputError that names the file and line of whatever cannot be modelled.
TransactionOptions read_pgbench_script(std::string_view text, std::string_view file_name,
                                       std::span<const TableOptions> tables, std::int64_t scale,
                                       int clients = 1);

/// A script that does what pgbench's `tpcb-like`, `simple-update` or `select-only` does.
std::optional<std::string_view> builtin_pgbench_script(std::string_view name);

}  // namespace pgwhatif
