#pragma once

#include <functional>
#include <stop_token>

#include "pgwhatif/result.hpp"
#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

struct RunControl {
  /// Called many times a second, on the calling thread, with the share of the work that is done.
  std::function<void(double)> progress{};
  std::stop_token stop{};
};

/// Runs the scenario. Throws InputError if it is invalid, and Cancelled if asked to stop.
/// Runs share nothing, so any number of threads may call this at once.
Result simulate(const Scenario& scenario, const RunControl& control = {});

}  // namespace pgwhatif
