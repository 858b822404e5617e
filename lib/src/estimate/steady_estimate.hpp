#pragma once

#include "pgwhatif/result.hpp"

namespace pgwhatif::estimation {

/// Of a VACUUM, or of the workload at its peak with all credits spent. Throws InputError.
Result steady_estimate(const Scenario& scenario);

/// The same for a scenario that is resolved and has its start.
Result estimate_resolved(Scenario resolved);

/// False if it left out something that the scenario has.
bool is_whole(const Result& estimated);

}  // namespace pgwhatif::estimation
