#include <pybind11/stl.h>

#include "interruptible.hpp"
#include "pgwhatif/calibrate.hpp"
#include "pgwhatif/intervals.hpp"

namespace pgwhatif::python {
namespace {

using FitTuple = std::tuple<std::string, std::string, std::string, std::optional<double>>;

/// The calibration's JSON and its report.
std::pair<std::string, std::string> calibrate_to(const Scenario& scenario,
                                                 const std::string& observations,
                                                 const std::vector<FitTuple>& tuples, int threads,
                                                 const py::function& progress) {
  std::vector<Fit> fits;
  fits.reserve(tuples.size());
  for (const auto& [key, lower, upper, prior] : tuples) fits.push_back({key, lower, upper, prior});
  return run_interruptibly(progress, [&](const RunControl& run) {
    const Calibration calibration =
        calibrate(scenario, observations_from_toml(observations), fits,
                  {.threads = threads, .progress = run.progress, .stop = run.stop});
    return std::pair(to_json(calibration), to_text(calibration));
  });
}

}  // namespace

void bind_calibration(py::module_& module) {
  module.def("read_observations",
             [](const std::string& file) { return to_toml(load_observations(file)); });
  module.def("default_fits", [](const Scenario& scenario) {
    std::vector<std::string> keys;
    for (const Fit& fit : default_fits(scenario)) keys.push_back(fit.key);
    return keys;
  });
  module.def("calibrate", &calibrate_to);
  module.def("intervals", [](const Result& result, int threads, const py::function& progress) {
    return run_interruptibly(progress, [&](const RunControl& run) {
      const StudyControl control{.threads = threads, .progress = run.progress, .stop = run.stop};
      return to_json(result, intervals(result, control));
    });
  });
}

}  // namespace pgwhatif::python
