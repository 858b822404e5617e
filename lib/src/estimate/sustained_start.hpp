#pragma once

#include <algorithm>
#include <utility>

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

/// Also with every load at its peak, and without the credits that were given: those do not last.
inline Scenario held_steady(Scenario scenario) {
  const auto hold_peak_rate = [](auto& clients) {
    for (const RatePoint& point : clients.rate_changes)
      clients.rate = std::max(clients.rate, point.rate);
    clients.rate_changes.clear();
  };
  hold_peak_rate(scenario.workload);
  for (PoolOptions& pool : scenario.workload.pools) hold_peak_rate(pool);
  scenario.workload.total_transactions = 0;
  scenario.storage.data.limits.burst_balance.reset();
  scenario.host.network_storage.burst_balance.reset();
  if (scenario.storage.wal) scenario.storage.wal->limits.burst_balance.reset();
  return sustained_start(std::move(scenario));
}

}  // namespace pgwhatif::estimation
