#pragma once

#include "estimate/steady_state.hpp"
#include "results/notices.hpp"

namespace pgwhatif::estimation {

Notice peak_rate_notice(const WorkloadOptions& workload);
Notice no_disk_size_notice();

/// What the scenario has and the estimate leaves out, where that could change its `result`.
Notices beyond_the_estimate(const Server& server, const Result& result);

}  // namespace pgwhatif::estimation
