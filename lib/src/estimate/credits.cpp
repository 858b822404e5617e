#include "estimate/credits.hpp"

#include <array>

#include "core/time.hpp"

namespace pgwhatif::estimation {
namespace {

auto& limits_of(auto& scenario, CreditOwner owner) {
  if (owner == CreditOwner::instance) return scenario.host.network_storage;
  auto& storage = scenario.storage;
  return owner == CreditOwner::wal && storage.wal ? storage.wal->limits : storage.data.limits;
}

std::string for_owner(CreditOwner owner, const std::array<const char*, 3>& names) {
  return names.at(static_cast<std::size_t>(owner));
}

}  // namespace

std::string Credits::owner_name() const {
  return for_owner(owner, {"data volume", "WAL volume", "instance"});
}

std::string Credits::key() const {
  return for_owner(owner, {"storage.data", "storage.wal", "host.network_storage"}) +
         ".burst_duration";
}

std::string Credits::column() const {
  return for_owner(owner, {"data_credits", "wal_credits", "instance_credits"});
}

std::vector<Credits> credits_of(const Scenario& scenario) {
  const StorageOptions& storage = scenario.storage;
  std::vector<CreditOwner> owners{CreditOwner::data};
  if (storage.wal) owners.push_back(CreditOwner::wal);
  if (storage.data.network_attached || (storage.wal && storage.wal->network_attached))
    owners.push_back(CreditOwner::instance);
  std::vector<Credits> found;
  for (const CreditOwner owner : owners) {
    const RateLimits& limits = limits_of(scenario, owner);
    const auto add = [&](bool bytes, double baseline, double burst) {
      const double full = (burst - baseline) * to_seconds(limits.burst_duration);
      if (baseline > 0 && full > 0)
        found.push_back({owner, bytes, baseline, full, full * limits.burst_balance.value_or(1)});
    };
    add(false, limits.iops, limits.burst_iops);
    add(true, limits.throughput.bytes_per_second, limits.burst_throughput.bytes_per_second);
  }
  return found;
}

Scenario with_limits_in_force(Scenario scenario, std::span<const Credits> credits, unsigned spent) {
  for (const Credits& each : credits) {
    RateLimits& limits = limits_of(scenario, each.owner);
    limits.burst_duration = {};
    if ((spent & 1U) == 0 && each.counts_bytes) limits.throughput = limits.burst_throughput;
    if ((spent & 1U) == 0 && !each.counts_bytes) limits.iops = limits.burst_iops;
    spent >>= 1U;
  }
  return scenario;
}

}  // namespace pgwhatif::estimation
