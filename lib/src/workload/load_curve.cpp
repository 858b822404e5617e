#include "workload/load_curve.hpp"

#include <algorithm>
#include <cmath>

namespace pgwhatif::sim {

LoadCurve::LoadCurve(const WorkloadOptions& options)
    : points_{{Time{}, options.rate}},
      open_loop_(options.rate > 0 || !options.rate_changes.empty()) {
  points_.insert(points_.end(), options.rate_changes.begin(), options.rate_changes.end());
  // A rate of zero throughout has no arrival to wait for, so it must end.
  const bool any = std::ranges::max(points_, {}, &RatePoint::rate).rate > 0;
  if (options.repeat_every > Duration{} && points_.size() > 1 && any) {
    cycle_ = options.repeat_every;
    points_.push_back({cycle_, options.rate});
  }
}

Time LoadCurve::start_of_cycle(Time time) const {
  return cycle_ > Duration{} && time > Time{} ? time - time % cycle_ : Time{};
}

double LoadCurve::rate_at(Time time) const {
  time -= start_of_cycle(time);
  const auto after = std::ranges::upper_bound(points_, time, {}, &RatePoint::time);
  if (after == points_.begin()) return after->rate;
  const RatePoint& before = *(after - 1);
  if (after == points_.end()) return before.rate;
  return std::lerp(before.rate, after->rate,
                   to_seconds(time - before.time) / to_seconds(after->time - before.time));
}

Time LoadCurve::next_change(Time time) const {
  const Time start = start_of_cycle(time);
  const auto after = std::ranges::upper_bound(points_, time - start, {}, &RatePoint::time);
  return after == points_.end() ? kNever : start + after->time;
}

double LoadCurve::arrivals(Time from, Time to) const {
  double sum = 0;
  for (; from < to; from = next_change(from)) {
    const Time end = std::min(to, next_change(from));
    sum += (rate_at(from) + rate_at(end - 1ns)) / 2 * to_seconds(end - from);
  }
  return sum;
}

}  // namespace pgwhatif::sim
