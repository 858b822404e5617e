#include "importers/script/scripts.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/script/pgbench_script.hpp"
#include "scenario/tables.hpp"

namespace pgwhatif {
namespace {

/// pgbench takes the number of branches, and for its own scripts ignores -s.
std::int64_t scale_for(bool built_in, std::span<const TableOptions> tables, std::int64_t given) {
  const auto branches = std::ranges::find(tables, "pgbench_branches", &TableOptions::name);
  if (branches != tables.end() && (built_in || given == 0)) return branches->rows;
  const auto accounts = std::ranges::find(tables, "pgbench_accounts", &TableOptions::name);
  if (accounts == tables.end() || given > 0)
    return built_in ? std::max<std::int64_t>(given, 1) : given;
  return std::max<std::int64_t>(accounts->rows / 100'000, 1);
}

}  // namespace

std::vector<TransactionOptions> read_scripts(std::string_view scripts,
                                             const std::filesystem::path& directory,
                                             const Scenario& scenario, int clients) {
  const std::vector<TableOptions> tables = tables_of(scenario.dataset);
  std::vector<TransactionOptions> transactions;
  for (const std::string_view script : split(scripts, ',')) {
    const std::size_t at = script.rfind('@');
    const std::string_view name = trim(script.substr(0, at));
    const std::optional<std::string_view> built_in = builtin_pgbench_script(name);
    const std::string file = built_in ? std::string(name) : (directory / name).string();
    const std::string text = built_in ? std::string(*built_in) : read_text_file(file, mebibytes(1));
    ScriptSetting setting{.tables = tables,
                          .scale = scale_for(built_in.has_value(), tables, scenario.workload.scale),
                          .clients = clients,
                          .define = built_in ? "" : scenario.workload.define};
    std::error_code ignored;
    if (const std::string plans = plan_file_of(file);
        !built_in && plans != file && std::filesystem::exists(plans, ignored)) {
      setting.plans = read_text_file(plans, mebibytes(64));
    }
    transactions.push_back(read_pgbench_script(text, file, setting));
    if (at != std::string_view::npos) {
      transactions.back().weight = parse_number(script.substr(at + 1));
    }
  }
  return transactions;
}

}  // namespace pgwhatif
