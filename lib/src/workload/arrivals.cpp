#include "workload/arrivals.hpp"

#include <algorithm>
#include <cmath>

namespace pgwhatif::sim {
namespace {

auto first_after(const std::vector<RatePoint>& points, Time time) {
  return std::upper_bound(points.begin(), points.end(), time,
                          [](Time when, const RatePoint& point) { return when < point.time; });
}

}  // namespace

Arrivals::Arrivals(const WorkloadOptions& options, Time start, Time origin, Random random)
    : points_{{origin, options.rate}},
      random_(random),
      last_(start),
      open_loop_(options.rate > 0 || !options.rate_changes.empty()) {
  for (const RatePoint& point : options.rate_changes)
    points_.push_back({origin + point.time, point.rate});
}

double Arrivals::rate_at(Time time) const {
  const auto after = first_after(points_, time);
  if (after == points_.begin()) return after->rate;
  const RatePoint& before = *(after - 1);
  if (after == points_.end()) return before.rate;
  return std::lerp(before.rate, after->rate,
                   to_seconds(time - before.time) / to_seconds(after->time - before.time));
}

Time Arrivals::next_change(Time time) const {
  const auto after = first_after(points_, time);
  return after == points_.end() ? kNever : after->time;
}

// Thinning: candidates come at the highest rate before the next point, and some are dropped.
Time Arrivals::claim() {
  while (last_ < kNever) {
    const Time change = next_change(last_);
    const double peak = std::max(rate_at(last_), rate_at(change - 1ns));
    last_ =
        peak > 0 ? std::min(change, last_ + from_seconds(random_.exponential() / peak)) : change;
    if (last_ < change && random_.chance(rate_at(last_) / peak)) break;
  }
  return last_;
}

std::int64_t Arrivals::backlog(Time now) const {
  double arrivals = 0;
  for (Time from = last_; from < now; from = next_change(from)) {
    const Time to = std::min(now, next_change(from));
    arrivals += (rate_at(from) + rate_at(to - 1ns)) / 2 * to_seconds(to - from);
  }
  return std::llround(arrivals);
}

}  // namespace pgwhatif::sim
