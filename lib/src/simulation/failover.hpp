// The loss of the primary, and the way back to service: the promotion of a standby, crash recovery
// on the volumes that survive, or a restore from the archive, whichever comes first in that order.
#pragma once

#include "pgwhatif/replication_result.hpp"
#include "simulation/run.hpp"

namespace pgwhatif::sim {

/// Takes the primary from a run that has been measured, and carries the timeline on for `rest`.
/// Recovery is followed past that if need be. `restore` is the time that the archive would take.
FailoverResult fail_over(Run& run, Duration rest, Duration restore);

}  // namespace pgwhatif::sim
