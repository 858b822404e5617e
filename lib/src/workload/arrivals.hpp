#pragma once

#include <cstdint>
#include <vector>

#include "core/random.hpp"
#include "core/time.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::sim {

/// The schedule of pgbench --rate: a Poisson process, whose rate may change over time.
class Arrivals {
 public:
  /// `origin` is the workload's time zero; until then the first rate holds.
  Arrivals(const WorkloadOptions& options, Time start, Time origin, Random random);

  [[nodiscard]] bool open_loop() const { return open_loop_; }
  /// The next unclaimed slot, which may be long past.
  Time claim();
  /// The expected number of arrivals that are due and unclaimed.
  [[nodiscard]] std::int64_t backlog(Time now) const;

 private:
  [[nodiscard]] double rate_at(Time time) const;
  /// The first point after `time`, or kNever.
  [[nodiscard]] Time next_change(Time time) const;

  std::vector<RatePoint> points_;
  Random random_;
  Time last_;
  bool open_loop_;
};

}  // namespace pgwhatif::sim
