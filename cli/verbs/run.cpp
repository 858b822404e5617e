#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/hdf5.hpp"
#include "pgwhatif/intervals.hpp"
#include "pgwhatif/simulate.hpp"

namespace pgwhatif::cli {
namespace {

void print_with_intervals(const Result& result, const Invocation& invocation) {
  ProgressBar bar("90% ranges");
  const std::vector<Interval> ranges = intervals(result, bar.study_control(invocation));
  bar.erase();
  print(invocation.has("json") ? to_json(result, ranges) + "\n"
                               : to_text(result) + "\n" + to_text(ranges));
}

ExitStatus run_scenario(const Invocation& invocation) {
  const Scenario scenario = load_scenario(invocation.operands.front(), invocation.overrides());
  const std::optional<std::string> output = invocation.value("output");
  if (output) check_result_output(*output);

  ProgressBar bar(scenario.name);
  const Result result = simulate(scenario, bar.run_control(invocation));
  bar.erase();

  // Saved first, since a reader such as `head` may end the process by closing the pipe.
  if (output) save_result(result, *output);
  if (invocation.has("intervals")) {
    print_with_intervals(result, invocation);
  } else {
    print(invocation.has("json") ? to_json(result) + "\n" : to_text(result));
  }
  warn(result.warnings);
  return ExitStatus::success;
}

}  // namespace

Verb run_verb() {
  return {
      .name = "run",
      .summary = "Simulate one scenario and report what limits it.",
      .operands = "SCENARIO",
      .fewest_operands = 1,
      .most_operands = 1,
      .details = "SCENARIO is a TOML file, a built-in name, or a result file to run again.",
      .options = {kSetOption,
                  kSustainedOption,
                  kFullSizeOption,
                  kJsonOption,
                  {"output", "FILE.h5", "Also save the result as HDF5."},
                  {"intervals", "", "Add 90% ranges, from several more runs."},
                  kThreadsOption,
                  kMemoryOption},
      .examples = {"posette-gp3", "posette-gp3 --sustained",
                   "posette-gp3 --set storage.data.iops=12000 --json",
                   "my-server.toml --set workload.duration=1h --output hour.h5"},
      .run = run_scenario,
  };
}

}  // namespace pgwhatif::cli
