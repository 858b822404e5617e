// Workloads that run before timing starts, on devices without delays or limits.
#pragma once

#include <vector>

#include "pgwhatif/scenario.hpp"
#include "postgres/host.hpp"
#include "replication/decoding.hpp"
#include "simulation/pacer.hpp"
#include "workload/clients.hpp"

namespace pgwhatif::sim {

/// What a resolved scenario says of its server.
HostSetup host_setup(const Scenario& scenario, std::int64_t pages_per_extent = 0);

/// A pool, as the workload that its clients see.
WorkloadOptions workload_of(const PoolOptions& pool, const WorkloadOptions& workload);
/// The workload's own mix and its pools', each at about the rate at which it will run.
Mix whole_mix(const WorkloadOptions& workload, const TableShapes& tables);

/// Runs as fast as the cores allow. It must outlive the engine's last event.
class UntimedLoad {
 public:
  UntimedLoad(Host& host, WorkloadOptions workload, const Random& random);

  /// Runs until the workload's transactions are done or `share_done` reaches 1, and all have ended.
  void run(Pacer& pacer, const std::function<double()>& share_done);
  /// CHECKPOINT, which returns when it is done.
  void checkpoint(Pacer& pacer);
  [[nodiscard]] std::int64_t committed() const { return log_.committed; }

 private:
  Host& host_;
  WorkloadOptions workload_;
  Arrivals arrivals_;
  TransactionLog log_;
  Clients clients_;
};

/// The WAL that waits behind the slot, made by running the workload on a host of its own.
std::vector<DecodeChunk> make_backlog(const Scenario& scenario, const Random& random, Pacer& pacer);

}  // namespace pgwhatif::sim
