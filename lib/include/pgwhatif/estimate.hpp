#pragma once

#include "pgwhatif/result.hpp"
#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

/// The sustained figures, or the VACUUM's time, from formulas and in milliseconds. The result has
/// `estimate` set, and NaN for each figure that only a run gives. Throws InputError.
Result estimate(const Scenario& scenario);

}  // namespace pgwhatif
