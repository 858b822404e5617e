#include <algorithm>

#include "core/codes.hpp"
#include "simulation/collect.hpp"

namespace pgwhatif::sim {
namespace {

LatencyHistogram to_result(const Histogram& latencies) {
  constexpr int kBucketsPerBar = 4;
  LatencyHistogram bars;
  std::int64_t left = latencies.count();
  for (int bucket = 0; left > 0; bucket += kBucketsPerBar) {
    std::int64_t count = 0;
    for (int part = 0; part < kBucketsPerBar; ++part) count += latencies.count_in(bucket + part);
    if (count == 0 && bars.count.empty()) continue;
    bars.lower_ms.push_back(to_milliseconds(Histogram::lower_edge(bucket)));
    bars.upper_ms.push_back(to_milliseconds(Histogram::lower_edge(bucket + kBucketsPerBar)));
    bars.count.push_back(count);
    left -= count;
  }
  return bars;
}

/// Fills what a Result and a PoolResult have alike.
void collect_clients(const ClientGroup& group, double seconds, Time now, auto& result) {
  const TransactionLog& log = group.log;
  const Histogram all = log.all();
  result.transactions = all.count();
  result.rollbacks = log.rollbacks;
  result.deadlocks = log.deadlocks;
  result.tps = ratio(all.count(), seconds);
  result.latency_ms = summarise(all);
  if (!group.clients) return;
  result.backlog_transactions = group.arrivals->backlog(now);
  for (std::size_t type = 0; type < log.by_type.size(); ++type) {
    const Histogram& latencies = log.by_type[type];
    result.by_transaction.push_back({group.options.transactions[type].name,
                                     ratio(latencies.count(), seconds), summarise(latencies)});
  }
  const Thread::Times times = group.clients->times_of_finished();
  for (const char* part : {"reads", "writes", "wal", "locks", "cpu", "replication", "client"}) {
    result.time_split_ms[part] = mean_over(to_milliseconds(time_in(times, part)), all.count());
  }
  result.time_split_ms["backlog"] = all.count() > 0 ? to_milliseconds(log.backlog.mean()) : NAN;
}

void collect_transactions(Run& run, Result& result) {
  collect_clients(run.own, result.elapsed_s, run.engine.now(), result);
  result.latency_histogram = to_result(run.own.log.all());
  if (const Histogram& waits = run.own.log.backlog; waits.count() > 0)
    result.backlog_p99_ms = to_milliseconds(waits.percentile(99));
  if (const auto starts = run.own.clients ? run.own.clients->running_since() : std::vector<Time>{};
      !starts.empty()) {
    result.running_transactions = std::ssize(starts);
    result.longest_running_ms = to_milliseconds(run.engine.now() - std::ranges::min(starts));
  }
  for (std::size_t number = 0; number < run.pools.size(); ++number) {
    PoolResult& pool = result.pools.emplace_back();
    pool.name = run.scenario.workload.pools[number].name;
    collect_clients(run.pools[number], result.elapsed_s, run.engine.now(), pool);
  }
}

void collect_waits(Run& run, Result& result) {
  const auto add = [&](const Thread::Times& times) {
    for (std::size_t event = 0; event < kWaitEvents.size(); ++event) {
      if (times[event] == Duration{}) continue;
      result.mean_backends_by_wait[std::string(kWaitEvents[event].name)] +=
          ratio(to_seconds(times[event]), result.elapsed_s);
    }
  };
  add(run.timed_states());
  if (run.own.clients && run.scenario.measure != Measure::transactions)
    add(run.own.clients->times());
}

IoLoad load_of(const IoCounters& counters, double seconds) {
  return {.iops = ratio(counters.requests, seconds),
          .bytes_per_s = ratio(counters.bytes, seconds),
          .queue_depth = ratio(to_seconds(counters.total_time()), seconds),
          .latency_ms = mean_over(to_milliseconds(counters.total_time()), counters.requests)};
}

DeviceLoad demand_on(const BlockDevice& device, double seconds) {
  IoCounters all = device.counters.reads();
  all += device.counters.writes();
  return {ratio(all.operations, seconds), ratio(all.bytes, seconds)};
}

void collect_devices(Run& run, Result& result) {
  Machine& machine = run.host.machine();
  std::vector<BlockDevice*> devices{&machine.data_device()};
  if (machine.has_wal_device()) devices.push_back(&machine.wal_device());
  DeviceLoad attached;
  for (const BlockDevice* device : devices) {
    if (!device->options().network_attached) continue;
    attached.iops += demand_on(*device, result.elapsed_s).iops;
    attached.bytes_per_second += demand_on(*device, result.elapsed_s).bytes_per_second;
  }
  const Time instance_end =
      machine.instance_limits().credits_end(run.engine.now(), attached).value_or(kNever);
  for (const BlockDevice* device : devices) {
    DeviceResult& entry = result.devices.emplace_back();
    entry.name = device == devices.front() ? "data" : "wal";
    entry.reads = load_of(device->counters.reads(), result.elapsed_s);
    entry.writes = load_of(device->counters.writes(), result.elapsed_s);
    for (std::size_t cause = 0; cause < kIoCauseNames.size(); ++cause) {
      const IoCounters& counters = device->counters.by_cause[cause];
      if (counters.requests == 0) continue;
      entry.by_cause[std::string(kIoCauseNames[cause])] = load_of(counters, result.elapsed_s);
    }
    const Time own_end = device->credits_end(demand_on(*device, result.elapsed_s)).value_or(kNever);
    const Time end = std::min(own_end, device->options().network_attached ? instance_end : kNever);
    if (end == kNever) continue;
    entry.burst_ends_s = std::max(0.0, to_seconds(end - run.origin));
    entry.burst_credits_of = end == own_end ? credits_code::kVolume : credits_code::kInstance;
  }
}

}  // namespace

LatencySummary summarise(const Histogram& latencies) {
  if (latencies.count() == 0) return {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  const auto at = [&](double percent) { return to_milliseconds(latencies.percentile(percent)); };
  return {to_milliseconds(latencies.mean()), at(50), at(90), at(95), at(99), at(99.9),
          to_milliseconds(latencies.max())};
}

void collect_load(Run& run, Result& result) {
  result.elapsed_s = std::chrono::duration<double>(run.elapsed()).count();
  collect_transactions(run, result);
  collect_waits(run, result);
  collect_devices(run, result);

  Machine& machine = run.host.machine();
  const double busy = to_seconds(machine.cpu().busy() - run.busy_at_origin);
  result.cpu_busy_cores = std::min<double>(ratio(busy, result.elapsed_s), machine.cpu().cores());
  const Usage usage = run.own.clients ? run.own.clients->usage()
                      : run.job       ? run.job->usage()
                                      : Usage{};
  const WalCounters& wal = run.host.wal().counters;
  const DeviceCounters& device = machine.data_device().counters;
  const std::int64_t count = result.transactions;
  result.per_transaction = {.device_reads = mean_over(device.reads().requests, count),
                            .device_writes = mean_over(device.writes().requests, count),
                            .wal_bytes = mean_over(wal.bytes, count),
                            .wal_records = mean_over(wal.records, count),
                            .full_page_images = mean_over(wal.images, count),
                            .buffer_reads = mean_over(usage.buffer_reads, count),
                            .cpu_ms = mean_over(busy * 1000, count),
                            .buffer_hits = mean_over(usage.buffer_hits, count),
                            .temp_bytes = mean_over(usage.temp_pages * kPageSize, count)};

  std::int64_t pages = 0;
  for (const Table& table : run.host.tables())
    pages += table.heap().fork().pages() + table.index_pages();
  const PageCacheCounters& kernel = machine.cache().counters;
  result.caches = {
      .shared_buffers_hit_ratio =
          1 - ratio(usage.buffer_reads, usage.buffer_hits + usage.buffer_reads),
      .page_cache_hit_ratio = 1 - ratio(kernel.misses, kernel.reads),
      .page_cache_bytes = static_cast<double>(machine.cache().lists().capacity()) * kPageSize,
      .dataset_bytes = static_cast<double>(pages) * kPageSize};
  const WalSegments& segments = run.host.wal().segments();
  result.wal = {.bytes = static_cast<double>(wal.bytes),
                .flushes = static_cast<double>(wal.flushes),
                .flush_ms = mean_over(to_milliseconds(wal.flush_time), wal.flushes),
                .segments_created = static_cast<double>(segments.created),
                .peak_size_bytes = static_cast<double>(segments.peak_size.count)};
  result.timeline = run.timeline->columns();
}

}  // namespace pgwhatif::sim
