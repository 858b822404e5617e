// From a finished run to its result, a file a part.
#pragma once

#include <cmath>
#include <vector>

#include "core/histogram.hpp"
#include "pgwhatif/result.hpp"
#include "simulation/run.hpp"

namespace pgwhatif::sim {

/// Zero where there is nothing to divide by.
template <class Top, class Bottom>
double ratio(Top top, Bottom bottom) {
  return bottom == 0 ? 0 : static_cast<double>(top) / static_cast<double>(bottom);
}

/// NaN where there was nothing to take the mean of.
double mean_over(auto sum, auto count) { return count == 0 ? NAN : ratio(sum, count); }

LatencySummary summarise(const Histogram& latencies);

/// Transactions, waits, caches, WAL and devices.
void collect_load(Run& run, Result& result);
/// Tables, checkpoints, VACUUM, autovacuum and decoding.
void collect_maintenance(Run& run, Result& result);
/// A verdict on each of `result.tables`, and on them all.
void collect_autovacuum(Run& run, Result& result);
/// How the timed work's time divides among the limits, in no order.
Bottleneck collect_bottleneck(Run& run, const Result& result);
/// What is not modelled, and why the run may not be the sustained answer.
void collect_warnings(Run& run, Result& result);
/// Everything of [replication]. It comes last, since a failover carries the run on.
void collect_replication(Run& run, Result& result);

}  // namespace pgwhatif::sim
