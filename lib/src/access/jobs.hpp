// What the jobs that `measure` can time have in common.
#pragma once

#include <string>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::sim {

/// A job on one table: all but the workload and decoding.
inline bool is_maintenance(Measure measure) {
  return measure != Measure::transactions && measure != Measure::decode;
}

/// Calls `use` with the options of the scenario's maintenance job.
decltype(auto) with_job(auto& scenario, auto use) {
  if (scenario.measure == Measure::create_index) return use(scenario.create_index);
  if (scenario.measure == Measure::backfill) return use(scenario.backfill);
  if (scenario.measure == Measure::rewrite) return use(scenario.rewrite);
  return use(scenario.vacuum);
}

inline std::string job_table(const Scenario& scenario) {
  return with_job(scenario, [](const auto& job) { return job.table; });
}

inline bool has_clients(const Scenario& scenario) {
  if (is_maintenance(scenario.measure))
    return with_job(scenario, [](const auto& job) { return job.under_load; });
  return scenario.measure == Measure::transactions || scenario.decode.under_load;
}

}  // namespace pgwhatif::sim
