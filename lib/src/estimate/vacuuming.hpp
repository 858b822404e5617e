// VACUUM's three phases as amounts of work: one pass by itself, and autovacuum's over the long run.
#pragma once

#include <span>

#include "estimate/devices.hpp"

namespace pgwhatif::estimation {

/// In a second. CPU time is on a core of speed 1.
struct Upkeep {
  DeviceUse io{};
  double cpu_s = 0;
};

/// `changes` are by table, in a second.
Upkeep autovacuum_upkeep(const Scenario& scenario, const Database& database,
                         std::span<const RowChanges> changes, const Traffic& traffic);

/// Fills in the VACUUM that the scenario times, with its load and its limits.
void estimate_vacuum(const Scenario& scenario, const Database& database, const Devices& devices,
                     Result& result);

}  // namespace pgwhatif::estimation
