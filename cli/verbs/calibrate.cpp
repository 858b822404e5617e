#include "pgwhatif/calibrate.hpp"

#include <algorithm>
#include <filesystem>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::cli {
namespace {

/// KEY, or KEY=LOW..HIGH with either bound left out.
Fit parse_fit(std::string_view text) {
  const std::size_t equals = text.find('=');
  Fit fit{.key = std::string(trim(text.substr(0, equals)))};
  if (equals == std::string_view::npos) return fit;
  const std::string_view bounds = text.substr(equals + 1);
  const std::size_t dots = bounds.find("..");
  if (dots == std::string_view::npos) {
    throw InputError("--fit: expected KEY or KEY=LOW..HIGH, not " + quote(text));
  }
  fit.lower = trim(bounds.substr(0, dots));
  fit.upper = trim(bounds.substr(dots + 2));
  return fit;
}

std::vector<Fit> chosen_fits(const Invocation& invocation, const Scenario& scenario) {
  std::vector<Fit> fits;
  for (const std::string& text : invocation.values("fit")) fits.push_back(parse_fit(text));
  if (invocation.has("no-fit")) {
    if (!fits.empty()) throw InputError("--no-fit cannot go with --fit");
  } else if (fits.empty()) {
    fits = default_fits(scenario);
  }
  for (const auto& [key, factor] : invocation.overrides("prior")) {
    const auto fit = std::ranges::find(fits, key, &Fit::key);
    try {
      if (fit == fits.end()) throw InputError(quote(key) + " is not being fitted");
      fit->prior_factor = parse_number(factor);
    } catch (const InputError& error) {
      throw InputError(std::string("--prior: ") + error.what());
    }
  }
  return fits;
}

void check_output(const std::string& output, const std::vector<std::string>& inputs) {
  check_writable(output);
  if (is_result_file(output)) throw InputError(output + ": the output is a scenario, in TOML");
  for (const std::string& input : inputs) {
    if (std::error_code error; std::filesystem::equivalent(output, input, error)) {
      throw InputError(output + ": is one of the inputs, so it will not be replaced");
    }
  }
}

ExitStatus run_calibrate(const Invocation& invocation) {
  const std::vector<std::string>& files = invocation.operands;
  const Scenario scenario = load_scenario(files.front(), invocation.overrides());
  std::vector<ObservedRun> runs;
  for (std::size_t index = 1; index < files.size(); ++index) {
    std::ranges::move(load_observations(files[index]), std::back_inserter(runs));
  }
  const std::vector<Fit> fits = chosen_fits(invocation, scenario);
  const std::optional<std::string> output = invocation.value("output");
  if (output) check_output(*output, files);

  ProgressBar bar("calibrating");
  const Calibration calibration = calibrate(scenario, runs, fits, bar.study_control(invocation));
  bar.erase();

  if (output) write_file(*output, to_toml(calibration.scenario));
  print(invocation.has("json") ? to_json(calibration) + "\n" : to_text(calibration));
  warn(calibration.warnings);
  return ExitStatus::success;
}

}  // namespace

Verb calibrate_verb() {
  return {
      .name = "calibrate",
      .summary = "Fit a scenario's physical parameters to figures from a real system.",
      .operands = "SCENARIO OBSERVATIONS...",
      .fewest_operands = 2,
      .most_operands = kAnyNumber,
      .details =
          "OBSERVATIONS are TOML files, as `pgwhatif import` writes them. Without --fit, this fits "
          "CPU speed, device latencies, the size of a hot set, and an IOPS limit, round trip or "
          "think time that the scenario only assumes.",
      .options = {{"fit", "KEY[=LOW..HIGH]", "A parameter to fit. May be repeated."},
                  {"prior", "KEY=FACTOR", "The first guess is good to about this factor."},
                  {"no-fit", "", "Only report the residuals."},
                  {"output", "FILE.toml", "Write the calibrated scenario."},
                  kSetOption,
                  kJsonOption,
                  kThreadsOption,
                  kMemoryOption},
      .examples = {"server.toml observed.toml --output calibrated.toml",
                   "server.toml observed.toml --fit storage.data.read_latency=0.1ms..5ms"},
      .run = run_calibrate,
  };
}

}  // namespace pgwhatif::cli
