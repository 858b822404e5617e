#include "pgwhatif/estimate.hpp"

#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"

namespace pgwhatif::cli {
namespace {

ExitStatus estimate_scenario(const Invocation& invocation) {
  const Result result =
      estimate(load_scenario(invocation.operands.front(), invocation.overrides()));
  print(invocation.has("json") ? to_json(result) + "\n" : to_text(result));
  warn(result.warnings);
  return ExitStatus::success;
}

}  // namespace

Verb estimate_verb() {
  return {
      .name = "estimate",
      .summary = "Work out the sustained figures at once, with no simulation.",
      .operands = "SCENARIO",
      .fewest_operands = 1,
      .most_operands = 1,
      .details = "It is less exact than run, and says by how much.",
      .options = {kSetOption, kJsonOption},
      .examples = {"posette-gp3", "posette-gp3 --set host.memory=256GiB --set workload.rate=800",
                   "posette-gp3-vacuum"},
      .run = estimate_scenario,
  };
}

}  // namespace pgwhatif::cli
