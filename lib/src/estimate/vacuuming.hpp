// The time that VACUUM's work takes: one pass by itself, and autovacuum's over the long run.
#pragma once

#include <span>

#include "estimate/steady_state.hpp"

namespace pgwhatif::estimation {

/// In a second. CPU time is on a core of speed 1.
struct Upkeep {
  DeviceUse io{};
  double cpu_s = 0;
};

/// `changes` are by table, in a second.
Upkeep autovacuum_upkeep(const Scenario& scenario, const Database& database,
                         std::span<const RowChanges> changes, const Traffic& traffic);

struct DueVacuum {
  double dead_rows = 0;
  double changed_rows = 0;  ///< Since the last pass, with the updates that were pruned.
  double cache_pages = 0;
};

/// By one worker alone, while a read takes `read_s`.
double autovacuum_pass_s(const Server& server, int table, const DueVacuum& due, double read_s);

/// Fills in the VACUUM that the scenario times, with its load and its limits.
void estimate_vacuum(Scenario scenario, const Database& database, const Devices& devices,
                     double xids_per_s, Result& result);

}  // namespace pgwhatif::estimation
