#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "core/time.hpp"
#include "workload/load_curve.hpp"

namespace pgwhatif::sim {

/// The schedule of pgbench --rate: a Poisson process, whose rate may change over time.
class Arrivals {
 public:
  /// `origin` is the workload's time zero; until then the first rate holds.
  Arrivals(const WorkloadOptions& options, Time start, Time origin, Random random);

  [[nodiscard]] bool open_loop() const { return curve_.open_loop(); }
  /// The next unclaimed slot, which may be long past.
  Time claim();
  /// The expected number of arrivals that are due and unclaimed.
  [[nodiscard]] std::int64_t backlog(Time now) const;

 private:
  LoadCurve curve_;
  Random random_;
  Time origin_;
  Time last_;  // In the workload's own time.
};

}  // namespace pgwhatif::sim
