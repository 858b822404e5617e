#pragma once

#include <cstdint>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::testing {

/// A valid scenario that is quick to run, with extremes among its values.
Scenario random_scenario(std::uint64_t seed);

}  // namespace pgwhatif::testing
