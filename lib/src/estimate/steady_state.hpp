// The rates at which work, caches and queues agree with each other.
#pragma once

#include <vector>

#include "estimate/queues.hpp"

namespace pgwhatif::estimation {

/// A table that is not aged changes as it is updated, so its figures are of this many cycles.
inline constexpr double kCyclesEstimated = 2;

struct SteadyState {
  std::vector<ClientCount> groups{};
  std::vector<Work> work{};
  std::vector<Need> needs{};
  Traffic traffic{};
  Phases phases{};
  std::vector<double> tps{};  ///< By group.
};

/// A resolved scenario, and what does not depend on its load.
struct Server {
  explicit Server(Scenario resolved);

  /// With the workload's own clients at `rate`, or at zero as fast as they can.
  [[nodiscard]] SteadyState at_rate(double rate) const;
  /// With each pool at a rate too, in place of its peak.
  [[nodiscard]] SteadyState at_rates(std::span<const double> by_group) const;

  Scenario scenario;
  Database database;
  Devices devices;
  std::vector<WorkloadOptions> groups;
  std::vector<sim::Mix> mixes;
};

/// By table, in a second.
std::vector<RowChanges> row_changes(const Server& server, const SteadyState& state);

/// As `vacuum.xids_per_second` gives it, or else by the load at its peak. Zero: nothing tells it.
double xids_per_second(const Server& server);

/// The highest that its schedule reaches, or zero if it has none.
double peak_rate(const WorkloadOptions& workload);

}  // namespace pgwhatif::estimation
