#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/frontend/runs.hpp"
#include "pgwhatif/hdf5.hpp"

namespace pgwhatif::cli {
namespace {

/// The columns of the comparison. Those that are still to be run hold only their scenario.
struct Columns {
  std::vector<Result> results;
  std::vector<std::string> labels;
  std::vector<std::size_t> to_run;

  void add_to_run(Scenario scenario, std::string label) {
    to_run.push_back(results.size());
    results.push_back({.scenario = std::move(scenario)});
    labels.push_back(std::move(label));
  }
};

/// A file's folder is left out where that leaves the label clear.
std::string label_of(const std::filesystem::path& source, const std::vector<std::string>& all) {
  const auto namesakes = std::ranges::count(
      all, source.filename(), [](const std::filesystem::path& each) { return each.filename(); });
  return namesakes == 1 ? source.filename() : source;
}

Columns columns_of(const Invocation& invocation) {
  const Overrides overrides = invocation.overrides();
  Columns columns;
  for (const std::string& source : invocation.operands) {
    const std::string label = label_of(source, invocation.operands);
    if (is_result_file(source) && overrides.empty()) {
      columns.results.push_back(load_result(source));
      columns.labels.push_back(label);
    } else {
      columns.add_to_run(load_scenario(source, overrides), label);
    }
  }
  for (const auto& [key, value] : invocation.overrides("with")) {
    columns.add_to_run(replace(columns.results.front().scenario, {{key, value}}),
                       key.substr(key.rfind('.') + 1).append("=").append(value));
  }
  if (columns.results.size() < 2) throw InputError("compare needs a second scenario, or --with");
  return columns;
}

ExitStatus compare(const Invocation& invocation) {
  auto [results, labels, to_run] = columns_of(invocation);
  std::vector<Scenario> scenarios;
  scenarios.reserve(to_run.size());
  for (const std::size_t column : to_run) scenarios.push_back(results[column].scenario);

  ProgressBar bar("compare");
  std::vector<Result> simulated = simulate_all(scenarios, bar.study_control(invocation));
  for (std::size_t run = 0; run < to_run.size(); ++run) {
    results[to_run[run]] = std::move(simulated[run]);
  }

  print(invocation.has("json") ? compare_as_json(results) + "\n"
                               : compare_as_text(results, labels));
  for (std::size_t column = 0; column < results.size(); ++column) {
    warn(results[column].warnings, labels[column]);
  }
  return ExitStatus::success;
}

}  // namespace

Verb compare_verb() {
  return {
      .name = "compare",
      .summary = "Set scenarios or saved results side by side.",
      .operands = "SCENARIO...",
      .fewest_operands = 1,
      .most_operands = kAnyNumber,
      .details =
          "Ratios are to the first column. --set applies to every column. A result file is "
          "shown as it was saved, unless --set changes it.",
      .options = {{"with", "KEY=VALUE", "Add a column: the first scenario with this one change."},
                  kSetOption,
                  kSustainedOption,
                  kFullSizeOption,
                  kJsonOption,
                  kThreadsOption,
                  kMemoryOption},
      .examples = {"posette-gp3 posette-nvme",
                   "posette-gp3 --with storage.data.iops=12000 --with host.memory=256GiB",
                   "before.h5 after.h5"},
      .run = compare,
  };
}

}  // namespace pgwhatif::cli
