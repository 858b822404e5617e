// Reads a pgbench script as a list of operations.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif {

/// What a script is read against.
struct ScriptSetting {
  std::span<const TableOptions> tables{};  ///< With pgbench's own.
  std::int64_t scale = 0;                  ///< Zero: `:scale` is not set.
  int clients = 1;                         ///< Bounds `:client_id`.
  std::string define{};                    ///< As `workload.define`.
  std::optional<std::string> plans{};      ///< The text of the script's plan file.
};

/// "view.plan" for "view.sql".
std::string plan_file_of(std::string_view script_file);

/// One pass through the script, named after the file. `text` is UTF-8 with LF line ends. Throws an
/// InputError that names the file and line of whatever cannot be modelled.
TransactionOptions read_pgbench_script(std::string_view text, std::string_view file_name,
                                       const ScriptSetting& setting);

/// A script that does what pgbench's `tpcb-like`, `simple-update` or `select-only` does.
std::optional<std::string_view> builtin_pgbench_script(std::string_view name);

}  // namespace pgwhatif
