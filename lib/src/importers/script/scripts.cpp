#include "importers/script/scripts.hpp"

#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/script/pgbench_script.hpp"
#include "scenario/tables.hpp"

namespace pgwhatif {

std::vector<TransactionOptions> read_scripts(std::string_view scripts,
                                             const std::filesystem::path& directory,
                                             const Scenario& scenario, int clients) {
  const std::vector<TableOptions> tables = tables_of(scenario.dataset);
  const std::int64_t scale = std::max<std::int64_t>(1, pgbench_scale_of(scenario.dataset));
  std::vector<TransactionOptions> transactions;
  for (const std::string_view script : split(scripts, ',')) {
    const std::size_t at = script.rfind('@');
    const std::string_view name = trim(script.substr(0, at));
    const std::optional<std::string_view> built_in = builtin_pgbench_script(name);
    const std::string file = built_in ? std::string(name) : (directory / name).string();
    const std::string text = built_in ? std::string(*built_in) : read_text_file(file, mebibytes(1));
    transactions.push_back(read_pgbench_script(text, file, tables, scale, clients));
    if (at != std::string_view::npos) {
      transactions.back().weight = parse_number(script.substr(at + 1));
    }
  }
  return transactions;
}

}  // namespace pgwhatif
