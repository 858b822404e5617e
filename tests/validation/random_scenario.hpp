#pragma once

#include <cstdint>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::testing {

/// A valid scenario that is quick to run, with extremes among its values.
Scenario random_scenario(std::uint64_t seed);

/// Busy clients on plausible hardware, with hot rows, rare long transactions, crowds of connections
/// and tight memory among them.
Scenario busy_scenario(std::uint64_t seed);

/// PGWHATIF_SCENARIOS, if that is set.
std::uint64_t scenarios_to_try(std::uint64_t usually);

}  // namespace pgwhatif::testing
