#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

/// The most real memory that simulating the scenario is expected to take.
Bytes estimate_memory(const Scenario& scenario);

}  // namespace pgwhatif
