// Reading a result as a DBA would: which limit binds, and which symptoms of slow storage show.
#pragma once

#include <vector>

#include "pgwhatif/result.hpp"

namespace pgwhatif {

/// A capacity that is used up comes first, since nothing else can raise throughput until it does.
/// The rest follow by the share of time that they take.
Bottleneck find_bottleneck(std::vector<Limit> limits, Measure measure);

std::vector<Symptom> find_symptoms(const Result& result, const WorkloadOptions& workload);

}  // namespace pgwhatif
