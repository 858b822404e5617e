#include "pgwhatif/estimate.hpp"

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"

namespace pgwhatif::cli {
namespace {

ExitStatus estimate_scenario(const Invocation& invocation) {
  const Scenario scenario = load_scenario(invocation.operands.front(), invocation.overrides());
  const Outlook outlook{.growth = invocation.parsed("growth", parse_share).value_or(0),
                        .traffic_growth = invocation.parsed("traffic-growth", parse_share),
                        .months = invocation.integer("months", 1, 600).value_or(0),
                        .confirm = invocation.has("confirm")};
  ProgressBar bar(scenario.name);
  const Result result = estimate(scenario, outlook, bar.run_control(invocation));
  bar.erase();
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
      .details =
          "It is less exact than run, and says by how much. With --growth, --months, "
          "workload.repeat_every or a duration of a day or more, it steps through time, and says "
          "when credits, capacity or the disk run out.",
      .options = {kSetOption,
                  {"growth", "SHARE", "Growth of the data and the rate per month, such as 4%."},
                  {"traffic-growth", "SHARE", "Growth of the rate, if not that of the data."},
                  {"months", "N", "How far to look ahead. Default with growth: 12."},
                  {"confirm", "", "Also simulate the worst moment."},
                  kJsonOption},
      .examples = {"posette-gp3", "posette-gp3 --set host.memory=256GiB --set workload.rate=800",
                   "posette-gp3 --set workload.rate=600 --growth 4% --months 24",
                   "posette-gp3-vacuum"},
      .run = estimate_scenario,
  };
}

}  // namespace pgwhatif::cli
