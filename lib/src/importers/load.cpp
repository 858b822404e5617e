// A scenario may name pgbench scripts, so loading one joins the schema to their reader.
#include "scenario/load.hpp"

#include "importers/script/scripts.hpp"

namespace pgwhatif {

Scenario load(const std::string& file_or_name, const Overrides& overrides) {
  return schema::load_with(read_scripts, file_or_name, overrides);
}

Scenario from_toml(std::string_view text) { return schema::from_toml_with(read_scripts, text); }

Scenario replace(const Scenario& scenario, const Overrides& overrides) {
  return schema::replace_with(read_scripts, scenario, overrides);
}

}  // namespace pgwhatif
