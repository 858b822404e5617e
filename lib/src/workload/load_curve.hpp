#pragma once

#include <vector>

#include "core/time.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::sim {

/// The arrival rate over the workload's own time. Before time zero the first rate holds.
class LoadCurve {
 public:
  explicit LoadCurve(const WorkloadOptions& options);

  /// Otherwise each client goes as fast as it can.
  [[nodiscard]] bool open_loop() const { return open_loop_; }
  [[nodiscard]] double rate_at(Time time) const;
  /// The first point after `time`, or kNever.
  [[nodiscard]] Time next_change(Time time) const;
  [[nodiscard]] double arrivals(Time from, Time to) const;

 private:
  [[nodiscard]] Time start_of_cycle(Time time) const;

  std::vector<RatePoint> points_;
  Duration cycle_{};
  bool open_loop_;
};

}  // namespace pgwhatif::sim
