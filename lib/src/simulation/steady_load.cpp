#include "simulation/steady_load.hpp"

#include <algorithm>

#include "analytic/throughput.hpp"

namespace pgwhatif::sim {

double estimate_rate(Host& host, const Mix& mix, const WorkloadOptions& workload, double reads,
                     double writes) {
  Machine& machine = host.machine();
  const double written = writes * (machine.has_wal_device() ? 1 : 2) * kPageSize;
  analytic::ThroughputBound bound;
  bound.add_device(machine.data_device().options(), machine.options().network_storage,
                   {reads, writes, reads * kPageSize, written});

  const CpuCosts& costs = machine.options().cpu;
  double cpu = to_seconds(costs.commit + scaled(costs.page_read + costs.device_request, reads) +
                          scaled(costs.page_write + costs.wal_page, writes));
  double waits =
      to_seconds(workload.think_time + scaled(machine.data_device().mean_latency(false), reads) +
                 2 * machine.wal_device().mean_latency(true));
  for (const TransactionType& type : mix.types) {
    for (const Statement& statement : type.statements) {
      cpu += type.share * to_seconds(cost_to_start(statement, costs, workload.protocol) +
                                     workload.client_cpu + costs.context_switch);
      waits += type.share * to_seconds(workload.round_trip);
    }
  }
  for (const NodeDemand& demand : mix.demands(host.shapes())) {
    cpu += demand.runs * to_seconds(demand.node->cpu) + demand.rows * to_seconds(costs.row_read);
  }
  bound.add_resource(machine.cpu().cores(), cpu / costs.speed);
  bound.add_clients(workload.clients, cpu / costs.speed + waits);
  // A curve that starts at zero is idle then, and no closed loop.
  bound.add_arrivals(workload.rate_changes.empty() ? workload.rate : std::max(workload.rate, 1.0));
  return bound.tps();
}

void spend_credits(Machine& machine, double rate, double reads, double writes) {
  // Every commit is a write, until group commit sets in.
  const double flushes =
      std::min(rate, 1 / to_seconds(machine.wal_device().mean_latency(true) + 1us));
  const DeviceLoad wal{flushes, (rate * writes + flushes) * kPageSize};
  const DeviceLoad data{rate * (reads + writes), rate * (reads + writes) * kPageSize};
  const DeviceLoad both{data.iops + wal.iops, data.bytes_per_second + wal.bytes_per_second};
  machine.data_device().spend_credits(machine.has_wal_device() ? data : both);
  if (machine.has_wal_device()) machine.wal_device().spend_credits(wal);
  machine.instance_limits().spend_credits(machine.cpu().engine().now(), both);
}

}  // namespace pgwhatif::sim
