#include "workload/arrivals.hpp"

#include <algorithm>
#include <cmath>

namespace pgwhatif::sim {

Arrivals::Arrivals(const WorkloadOptions& options, Time start, Time origin, Random random)
    : curve_(options), random_(random), origin_(origin), last_(start - origin) {}

// Thinning: candidates come at the highest rate before the next point, and some are dropped.
Time Arrivals::claim() {
  while (last_ < kNever) {
    const Time change = curve_.next_change(last_);
    const double peak = std::max(curve_.rate_at(last_), curve_.rate_at(change - 1ns));
    last_ =
        peak > 0 ? std::min(change, last_ + from_seconds(random_.exponential() / peak)) : change;
    if (last_ < change && random_.chance(curve_.rate_at(last_) / peak)) break;
  }
  return std::min(origin_ + last_, kNever);
}

std::int64_t Arrivals::backlog(Time now) const {
  return std::llround(curve_.arrivals(last_, now - origin_));
}

}  // namespace pgwhatif::sim
