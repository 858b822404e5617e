#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::estimation {

/// With steady caches, and with aged tables unless `start.table` was given.
inline Scenario sustained_start(Scenario scenario) {
  StartOptions& start = scenario.start;
  start.cache = CacheStart::steady;
  start.prior_transactions = 0;
  if (!scenario.origins.contains("start.table")) start.table = TableStart::aged;
  return scenario;
}

}  // namespace pgwhatif::estimation
