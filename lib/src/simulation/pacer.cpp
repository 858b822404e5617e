#include "simulation/pacer.hpp"

#include <algorithm>
#include <cmath>

namespace pgwhatif::sim {

void Pacer::report(double share) {
  if (control_.stop.stop_requested()) throw Cancelled();
  if (!control_.progress) return;
  const auto now = std::chrono::steady_clock::now();
  const double done = std::lerp(from_, to_, std::min(share, 1.0));
  if (now < next_report_ && done < 1) return;
  next_report_ = now + 50ms;
  reported_ = std::max(reported_, done);
  control_.progress(reported_);
}

void Pacer::run(Engine& engine, Time until, const std::function<double()>& share_done) {
  constexpr Duration kStep = 50ms;
  for (double share = share_done(); share < 1 && engine.now() < until; share = share_done()) {
    report(share);
    engine.run_until(std::min(until, engine.now() + kStep));
  }
}

}  // namespace pgwhatif::sim
