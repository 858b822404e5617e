#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/frontend/scenarios.hpp"
#include "pgwhatif/hdf5.hpp"

namespace pgwhatif::cli {
namespace {

ExitStatus show(const Invocation& invocation) {
  const std::string& source = invocation.operands.front();
  const bool json = invocation.has("json");
  if (json && invocation.has("toml")) throw InputError("give --json or --toml, not both");
  const bool wants_inputs =
      invocation.has("toml") || invocation.has("all") || invocation.has("set");
  if (is_result_file(source) && !wants_inputs) {
    const Result result = load_result(source);
    print(json ? to_json(result) + "\n" : to_text(result));
    warn(result.warnings);
    return ExitStatus::success;
  }
  const Scenario scenario = load_scenario(source, invocation.overrides());
  const bool all = invocation.has("all");
  print(invocation.has("toml") ? to_toml(scenario)
        : json                 ? inputs_as_json(scenario, all) + "\n"
                               : inputs_as_text(scenario, all));
  return ExitStatus::success;
}

}  // namespace

Verb show_verb() {
  return {
      .name = "show",
      .summary = "Print a scenario's values and their origins, or a saved result.",
      .operands = "SCENARIO|FILE.h5",
      .fewest_operands = 1,
      .most_operands = 1,
      .details =
          "Nothing is simulated. With --all, --toml or --set, a result file stands for the "
          "scenario that was run.",
      .options = {{"all", "", "Include the keys that have their defaults."},
                  {"toml", "", "Print a scenario file that stands alone."},
                  kSetOption,
                  kJsonOption},
      .examples = {"posette-gp3", "posette-gp3 --toml > my-server.toml", "hour.h5"},
      .run = show,
  };
}

}  // namespace pgwhatif::cli
