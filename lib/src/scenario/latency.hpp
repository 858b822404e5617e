// A latency as a scenario writes it: "0.7ms", or { p50 = "0.7ms", p99 = "2ms", p99_9 = "5ms" }.
#pragma once

#include <string>

#include "pgwhatif/options/storage.hpp"
#include "scenario/node.hpp"

namespace pgwhatif::schema {

/// These two throw InputError.
LatencyDistribution parse_latency(const Node& node);
void check_percentiles(const LatencyDistribution& latency);

std::string format_latency(const LatencyDistribution& latency);

/// From the percentiles, when there are any.
Duration median_of(const LatencyDistribution& latency);
/// Keeps the shape.
void move_median(LatencyDistribution& latency, Duration median);

}  // namespace pgwhatif::schema
