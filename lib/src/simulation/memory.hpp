#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

/// The most real memory that simulating the scenario is expected to take.
Bytes estimate_memory(const Scenario& scenario);

/// Throws InputError if that is more than this process may use.
void check_memory(const Scenario& scenario);

}  // namespace pgwhatif
