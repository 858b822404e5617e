// What the figures of [replication] leave out, and why they may not last.
#pragma once

#include "pgwhatif/result.hpp"
#include "simulation/run.hpp"

namespace pgwhatif::sim {

/// Both add to the warnings of a result that already holds the figures.
void warn_of_replication(const Run& run, Result& result);
void warn_of_failover(Result& result);

}  // namespace pgwhatif::sim
