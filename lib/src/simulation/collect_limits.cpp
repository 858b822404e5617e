#include <algorithm>
#include <array>
#include <numeric>

#include "simulation/collect.hpp"

namespace pgwhatif::sim {
namespace {

/// Gathers shares of time under the limits' names.
class Shares {
 public:
  Shares(Run& run, const Result& result) : run_(run), result_(result) {}

  void add(Limit limit) {
    if (limit.time_share <= 0) return;
    const auto known = std::find_if(limits_.begin(), limits_.end(),
                                    [&](const Limit& other) { return other.key == limit.key; });
    if (known == limits_.end()) return limits_.push_back(std::move(limit));
    known->time_share += limit.time_share;
  }

  /// Divides a wait among the limits in the way that the awaited requests' own time divides.
  void add_wait(double share, const BlockDevice& device, const IoCounters& awaited, bool write) {
    const Duration total = awaited.total_time();
    for (int index = 0; index < kDeviceLimits; ++index) {
      Limit limit = describe(device, static_cast<DeviceLimit>(index), write);
      limit.time_share =
          share * (total > Duration{} ? ratio(awaited.time[index].count(), total.count())
                                      : static_cast<double>(index == 0));
      add(std::move(limit));
    }
  }

  std::vector<Limit> take() { return std::move(limits_); }

 private:
  [[nodiscard]] Limit describe(const BlockDevice& device, DeviceLimit limit, bool write) const {
    const bool data = &device == &run_.host.machine().data_device();
    const DeviceOptions& options = device.options();
    const RateLimits& instance = run_.scenario.host.network_storage;
    const IoCounters reads = device.counters.reads();
    const IoCounters writes = device.counters.writes();
    const auto own = [&](const std::string& name, const char* key, std::int64_t used = 0,
                         double capacity = 0) {
      Limit described{(data ? "data " : "WAL ") + name,
                      std::string(data ? "storage.data." : "storage.wal.") + key};
      if (capacity > 0) {
        described.utilisation = std::min(1.0, ratio(used, capacity * result_.elapsed_s));
      }
      return described;
    };
    const std::int64_t operations = reads.operations + writes.operations;
    const std::int64_t bytes = reads.bytes + writes.bytes;
    switch (limit) {
      case DeviceLimit::latency:
        return write ? own("write latency", "write_latency") : own("read latency", "read_latency");
      case DeviceLimit::queue_depth:
        return own("queue depth", "nr_requests");
      case DeviceLimit::parallelism:
        return own("parallelism", "parallelism");
      case DeviceLimit::iops:
        return own("IOPS", "iops", operations, options.limits.iops);
      case DeviceLimit::throughput:
        return own("throughput", "throughput", bytes, options.limits.throughput.bytes_per_second);
      case DeviceLimit::read_iops:
        return own("read IOPS", "read_iops", reads.operations, options.read_iops);
      case DeviceLimit::read_throughput:
        return own("read throughput", "read_throughput", reads.bytes,
                   options.read_throughput.bytes_per_second);
      case DeviceLimit::write_iops:
        return own("write IOPS", "write_iops", writes.operations, options.write_iops);
      case DeviceLimit::write_throughput:
        return own("write throughput", "write_throughput", writes.bytes,
                   options.write_throughput.bytes_per_second);
      case DeviceLimit::instance_iops:
        return {"instance IOPS", "host.network_storage.iops", 0,
                own("", "", operations, instance.iops).utilisation};
      case DeviceLimit::instance_throughput:
        break;
    }
    return {"instance throughput", "host.network_storage.throughput", 0,
            own("", "", bytes, instance.throughput.bytes_per_second).utilisation};
  }

  Run& run_;
  const Result& result_;
  std::vector<Limit> limits_;
};

}  // namespace

std::vector<Limit> collect_limits(Run& run, const Result& result) {
  const Thread::Times times = run.timed_states();
  const Duration total = std::accumulate(times.begin(), times.end(), Duration{});
  const auto share = [&](std::string_view category) {
    return ratio(time_in(times, category).count(), total.count());
  };
  Machine& machine = run.host.machine();
  const BlockDevice& data = machine.data_device();
  const BlockDevice& wal = machine.wal_device();
  const Measure measure = run.scenario.measure;

  Shares shares(run, result);
  const BlockDevice& source = measure == Measure::decode ? wal : data;
  shares.add_wait(share("reads"), source, source.counters.reads(), false);
  shares.add_wait(share("writes"), data, data.counters.writes(), true);
  shares.add_wait(share("wal"), wal, wal.counters.of(IoCause::wal_write), true);

  // With cores to spare, only faster ones help.
  const double busy = result.cpu_busy_cores / machine.cpu().cores();
  shares.add(busy > 0.8 ? Limit{"CPU cores", "host.vcpus", share("cpu"), busy}
                        : Limit{"CPU speed", "host.cpu.speed", share("cpu")});
  shares.add({"row locks", "dataset", share("locks")});
  shares.add({"synchronous replication", "postgres.synchronous_commit", share("replication")});
  shares.add({"vacuum cost limit", "postgres.vacuum_cost_limit", share("cost delay")});
  shares.add(measure == Measure::decode
                 ? Limit{"consumer", "decode.consumer_rows_per_second", share("client")}
                 : Limit{"client round trips", "workload.round_trip", share("client")});
  if (run.own.arrivals && run.own.arrivals->open_loop() && measure == Measure::transactions) {
    // While arrivals seldom wait for a client, the schedule sets the throughput.
    if (result.backlog_transactions <= result.transactions / 50 &&
        result.time_split_ms.at("backlog") < result.latency_ms.mean / 2) {
      shares.add({"arrival rate", "workload.rate", share(""), 1.0});
    }
  } else if (run.scenario.workload.think_time > Duration{}) {
    shares.add({"think time", "workload.think_time", share("")});
  }
  return shares.take();
}

}  // namespace pgwhatif::sim
