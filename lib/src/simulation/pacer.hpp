#pragma once

#include <chrono>
#include <functional>

#include "engine/engine.hpp"
#include "pgwhatif/simulate.hpp"

namespace pgwhatif::sim {

/// Drives an engine in short steps, so that progress is reported and a stop request is prompt.
class Pacer {
 public:
  explicit Pacer(const RunControl& control) : control_(control) {}

  /// The work that follows makes up this part of the whole.
  void begin_stage(double from, double to) {
    from_ = from;
    to_ = to;
  }
  void begin_last_stage() { begin_stage(to_, 1); }
  /// Throws Cancelled if asked to stop. `share` is of the present stage.
  void report(double share);
  /// Runs to `until`, or until `share_done` reaches 1.
  void run(Engine& engine, Time until, const std::function<double()>& share_done);

 private:
  const RunControl& control_;
  double from_ = 0;
  double to_ = 1;
  double reported_ = 0;
  std::chrono::steady_clock::time_point next_report_{};
};

}  // namespace pgwhatif::sim
