#pragma once

#include "pgwhatif/simulate.hpp"

namespace pgwhatif::sim {

/// The scenario as it stands. If it is sustained, `workload.duration` is the expected cycle.
Result run_once(const Scenario& scenario, const RunControl& control);

}  // namespace pgwhatif::sim
