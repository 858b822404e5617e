// The workload's own clients, or one of its pools, with their schedule and their log.
#pragma once

#include <optional>

#include "pgwhatif/options/workload.hpp"
#include "workload/clients.hpp"

namespace pgwhatif::sim {

struct ClientGroup {
  explicit ClientGroup(WorkloadOptions workload)
      : options(std::move(workload)), log(options.transactions.size()) {}

  /// `origin` is when timing begins.
  void start(Host& host, Time origin, const Random& random) {
    arrivals.emplace(options, host.machine().cpu().engine().now(), origin, random.fork("arrivals"));
    clients.emplace(host, options, *arrivals, log, random.fork("clients"));
  }
  void reset_statistics() {
    log = TransactionLog(log.by_type.size());
    if (clients) clients->reset_statistics();
  }

  WorkloadOptions options;
  TransactionLog log;
  std::optional<Arrivals> arrivals;
  std::optional<Clients> clients;
};

}  // namespace pgwhatif::sim
