// A scenario with its data, memory and checkpoint cycle divided by one factor. Hit ratios and rates
// stay as they were, so it reaches about the same TPS in that much less work.
#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::planning {

/// One if the scenario is too small to shrink, or would not keep its behaviour.
int shrink_factor(const Scenario& scenario);

Scenario miniature(const Scenario& scenario, int factor);

}  // namespace pgwhatif::planning
