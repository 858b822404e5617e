#include "pgwhatif/frontend/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::cli {
namespace {

/// Splits at the commas that are outside quotes and brackets, since a value may be inline TOML.
std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  char open_quote = '\0';
  for (const char letter : text) {
    if (open_quote != '\0') {
      if (letter == open_quote) open_quote = '\0';
    } else if (letter == '"' || letter == '\'') {
      open_quote = letter;
    } else if (letter == ',' && depth == 0) {
      items.emplace_back();
      continue;
    } else {
      depth += std::ranges::count("([{", letter) - std::ranges::count(")]}", letter);
    }
    items.back() += letter;
  }
  return items;
}

std::vector<Overrides> axis(const std::string& key, const std::string& list) {
  std::vector<Overrides> changes;
  for (const std::string& item : split_list(list)) {
    const std::string value(trim(item));
    if (value.empty()) throw InputError("--vary: " + quote(key) + " has an empty value");
    if (value.starts_with("00")) {
      throw InputError("--vary: commas separate values, so write 3000 and not 3,000");
    }
    changes.push_back({{key, value}});
  }
  return changes;
}

std::vector<Overrides> points_of(const Invocation& invocation) {
  std::vector<Overrides> points;
  for (const std::string& point : invocation.values("point")) {
    points.push_back(Invocation{.options = {{"point", split_list(point)}}}.overrides("point"));
  }
  if (points.empty()) points.emplace_back();
  for (const auto& [key, list] : invocation.overrides("vary")) {
    points = cross(points, axis(key, list));
  }
  return points;
}

void report_troubles(const Sweep& study) {
  std::vector<std::string> warnings = study.warnings();
  std::erase(warnings, "");
  if (!warnings.empty()) {
    warn(
        {fmt::format("{} of {} runs have warnings, which --output, --csv and --json include. "
                     "The first: {}",
                     warnings.size(), study.size(), warnings.front())});
  }
  constexpr std::size_t kMostShown = 10;
  std::set<std::string> shown{""};
  for (const std::string& error : study.errors()) {
    if (shown.size() <= kMostShown && shown.insert(error).second) note("failed: " + error + "\n");
  }
  if (study.failures() > 0) {
    note(fmt::format("pgwhatif: {} of {} runs failed\n", study.failures(), study.size()));
  }
}

ExitStatus sweep(const Invocation& invocation) {
  if (!invocation.has("vary") && !invocation.has("point") && !invocation.has("replications")) {
    throw InputError("sweep needs --vary, --point or --replications");
  }
  if (invocation.has("csv") && invocation.has("json")) {
    throw InputError("give --csv or --json, not both");
  }
  const std::optional<std::string> output = invocation.value("output");
  if (output) {
    check_table_path(*output);
    check_writable(*output);
  }
  const std::string journal =
      invocation.value("journal").value_or(output ? *output + ".journal" : "");
  if (!journal.empty()) check_writable(journal);

  const Scenario base = load_scenario(invocation.operands.front(), invocation.overrides());
  Sweep study(base, points_of(invocation),
              invocation.integer("replications", 1, kMostSweepRuns).value_or(1), journal);
  ProgressBar bar("sweep");
  const std::size_t resumed = study.run(bar.study_control(invocation));
  if (resumed > 0)
    note(fmt::format("{} of {} runs came from {}\n", resumed, study.size(), journal));

  if (output) study.save(*output);
  if (output && !invocation.has("journal") && study.failures() == 0) {
    std::filesystem::remove(journal);
  }
  print(invocation.has("csv")    ? study.to_csv()
        : invocation.has("json") ? study.to_json(true) + "\n"
                                 : study.to_text());
  report_troubles(study);
  return study.failures() == 0 ? ExitStatus::success : ExitStatus::failure;
}

}  // namespace

Verb sweep_verb() {
  return {
      .name = "sweep",
      .summary = "Run a scenario over a grid or a list of changes.",
      .operands = "SCENARIO",
      .fewest_operands = 1,
      .most_operands = 1,
      .details =
          "A run that fails keeps its row, the others go on, and the exit status is 1. With "
          "--output or --journal, giving the same command again resumes a sweep that was stopped.",
      .options = {{"vary", "KEY=A,B,...", "An axis of the grid. May be repeated."},
                  {"point", "KEY=A,KEY=B,...", "One point of a list. May be repeated."},
                  {"replications", "N", "Run each point with N seeds."},
                  kSetOption,
                  kSustainedOption,
                  kFullSizeOption,
                  {"output", "FILE", "Also save every figure, as .csv or .h5."},
                  {"journal", "FILE", "Keep finished runs here, and skip those that it holds."},
                  {"csv", "", "Print CSV instead of text."},
                  kJsonOption,
                  kThreadsOption,
                  kMemoryOption},
      .examples = {"posette-gp3 --vary storage.data.iops=3000,6000,12000",
                   "posette-gp3 --vary workload.clients=$(seq -s, 8 8 64) --output clients.csv",
                   "posette-gp3 --point host.memory=256GiB,postgres.shared_buffers=64GB \\\n"
                   "      --point host.memory=64GiB --replications 3"},
      .run = sweep,
  };
}

}  // namespace pgwhatif::cli
