// What a result says of its maintenance job, whichever kind that is.
#pragma once

#include <optional>
#include <string>

#include "pgwhatif/result.hpp"
#include "results/notices.hpp"

namespace pgwhatif {

/// Null for a VACUUM, or if there is no job.
const JobResult* job_of(const Result& result);
JobResult* job_of(Result& result);
/// Some of them waited for its lock, so the latency of those that finished tells little.
bool blocks_clients(const Result& result);
/// Of any kind.
std::optional<double> job_seconds(const Result& result);
/// Such as "VACUUM FULL".
std::string job_name(const Scenario& scenario);
/// The longest that any standby's replay lagged.
std::optional<double> standby_lag_s(const Result& result);

Notices job_notices(const Scenario& resolved, const Result& result);

}  // namespace pgwhatif
