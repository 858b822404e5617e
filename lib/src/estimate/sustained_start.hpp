#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::estimation {

/// With steady caches, and with aged tables unless `start.table` was given.
inline Scenario sustained_start(Scenario scenario) {
  StartOptions& start = scenario.start;
  start.cache = CacheStart::steady;
  start.prior_transactions = 0;
  const auto table = scenario.origins.find("start.table");
  if (table == scenario.origins.end() || table->second.kind != OriginKind::given) {
    start.table = TableStart::aged;
  }
  return scenario;
}

}  // namespace pgwhatif::estimation
