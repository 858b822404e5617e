// What a set-up must do, and the verdict on one that was simulated.
#pragma once

#include <cstdint>

#include "pgwhatif/plan.hpp"
#include "pgwhatif/result.hpp"
#include "results/notices.hpp"

namespace pgwhatif::planning {

/// The first target to be missed.
enum class Miss : std::uint8_t {
  none,
  capacity,
  memory,
  latency,
  vacuum,
  vacuum_settings,  ///< PostgreSQL held itself back.
  recovery_point,
  crash_recovery,
  restore,
  failover,
};

struct Verdict {
  Assessment assessment{};  ///< Without a name or changes.
  Miss miss = Miss::none;
  double shortfall = 0;  ///< The factor by which it is missed.
  Notices notices{};     ///< Of its runs.

  [[nodiscard]] bool meets() const { return miss == Miss::none; }
};

inline double needed_tps(const Targets& targets) { return targets.tps * (1 + targets.headroom); }

inline bool has_recovery(const Targets& targets) {
  return targets.recovery_point || targets.recovery_time;
}

/// False for NaN.
inline bool is_between(double value, double low, double high) {
  return value >= low && value <= high;
}

/// Throws InputError unless the targets make sense.
void check(const Scenario& scenario, const Targets& targets);

// Each holds one run to some of the targets, and returns whether it met them.
bool judge_capacity(const Result& saturated, const Targets& targets, Verdict& verdict);
bool judge_latency(const Result& paced, int shrunk_by, const Targets& targets, Verdict& verdict);
bool judge_vacuum(const Result& paced, Verdict& verdict);
bool judge_recovery(const Result& failed, const Targets& targets, Verdict& verdict);

}  // namespace pgwhatif::planning
