#include "studies/planning/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analytic/throughput.hpp"
#include "core/time.hpp"
#include "results/codes.hpp"
#include "scenario/latency.hpp"

namespace pgwhatif::planning {
namespace {

constexpr Duration kProbeLatency = std::chrono::microseconds(200);
/// Under pressure, writes merge and overwrite one another more than they do in a probe.
constexpr double kProbeSlack = 1.15;
/// What more of a resource that was mostly idle may still bring.
constexpr double kIdleGain = 1.05;
constexpr double kSaturated = 0.9;
constexpr double kBusyForCapacity = 0.5;
constexpr double kBusyForLatency = 0.2;
/// Too small a share of the time to make a tail of latency.
constexpr double kNegligibleWait = 0.01;

double limit(double value) { return value > 0 ? value : INFINITY; }
double limit(Throughput rate) { return limit(rate.bytes_per_second); }

/// Baselines, since a burst cannot be sustained. In the order of usage().
Resources capacity(const Candidate& candidate) {
  const DeviceOptions& data = candidate.data->options;
  const DeviceOptions& wal = candidate.wal_device();
  const HostOptions& host = candidate.host->options;
  return {limit(data.limits.iops),
          limit(data.read_iops),
          limit(data.write_iops),
          limit(data.limits.throughput),
          limit(data.read_throughput),
          limit(data.write_throughput),
          std::min(limit(wal.limits.iops), limit(wal.write_iops)),
          std::min(limit(wal.limits.throughput), limit(wal.write_throughput)),
          limit(host.network_storage.iops),
          limit(host.network_storage.throughput),
          host.vcpus * host.cpu.speed};
}

Resources usage(Load load, const Candidate& candidate) {
  if (candidate.wal == nullptr) {
    load.writes.iops += load.wal.iops;
    load.writes.bytes_per_s += load.wal.bytes_per_s;
    load.wal = {};
  }
  const double iops = load.reads.iops + load.writes.iops;
  const double bytes = load.reads.bytes_per_s + load.writes.bytes_per_s;
  const double data_attached = candidate.data->options.network_attached;
  const double wal_attached = candidate.wal_device().network_attached;
  return {iops,
          load.reads.iops,
          load.writes.iops,
          bytes,
          load.reads.bytes_per_s,
          load.writes.bytes_per_s,
          load.wal.iops,
          load.wal.bytes_per_s,
          data_attached * iops + wal_attached * load.wal.iops,
          data_attached * bytes + wal_attached * load.wal.bytes_per_s,
          load.cpu};
}

Load load_of(const Result& result, double divisor = 1) {
  const auto share = [&](const IoLoad& io) {
    return IoLoad{.iops = io.iops / divisor, .bytes_per_s = io.bytes_per_s / divisor};
  };
  Load load{.cpu = result.cpu_busy_cores * result.scenario.host.cpu.speed / divisor};
  for (const DeviceResult& device : result.devices) {
    if (device.name == "wal") load.wal = share(device.writes);
    if (device.name != "data") continue;
    load.reads = share(device.reads);
    load.writes = share(device.writes);
  }
  return load;
}

double read_seconds(const DeviceOptions& device) {
  return to_seconds(schema::median_of(device.read_latency) + device.request_overhead);
}

/// A flush carries the WAL that arrived during the one before.
double flush_seconds(const DeviceOptions& device, double wal_bytes_per_second) {
  const double idle = to_seconds(schema::median_of(device.write_latency) + device.flush_latency +
                                 device.request_overhead);
  double time = idle;
  for (int round = 0; round < 20; ++round) {
    const double bytes =
        std::min<double>(wal_bytes_per_second * time, device.max_request_size.count);
    time = idle + std::max(0.0, bytes - 8192) / limit(device.write_transfer_rate);
  }
  return time;
}

/// Amdahl's law: higher limits and a second volume shorten only the time spent queueing.
double gain_without_queues(const Result& result) {
  constexpr std::array kDelays{"storage.data.read_latency", "storage.data.write_latency",
                               "storage.wal.read_latency", "storage.wal.write_latency",
                               "workload.round_trip"};
  double service = 0;
  for (const Limit& limit : result.bottleneck.limits) {
    if (std::ranges::count(kDelays, limit.key) > 0) service += limit.time_share;
  }
  return service > 0 ? 1 / service : INFINITY;
}

/// In the order of capacity(). A full request queue is put down to the limits behind it.
Resources queueing(const Result& result) {
  const auto share = [&](const std::string& key) {
    const std::vector<Limit>& limits = result.bottleneck.limits;
    const auto found = std::ranges::find(limits, key, &Limit::key);
    return found == limits.end() ? 0 : found->time_share;
  };
  const auto data = [&](const std::string& name) { return share("storage.data." + name); };
  const auto wal = [&](const std::string& name) { return share("storage.wal." + name); };
  Resources shares{data("iops"),
                   data("read_iops"),
                   data("write_iops"),
                   data("throughput"),
                   data("read_throughput"),
                   data("write_throughput"),
                   wal("iops") + wal("write_iops"),
                   wal("throughput") + wal("write_throughput"),
                   share("host.network_storage.iops"),
                   share("host.network_storage.throughput")};
  const double at_limits = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (at_limits > 0) {
    for (double& each : shares) each *= 1 + (data("nr_requests") + wal("nr_requests")) / at_limits;
  }
  shares.back() = share("host.vcpus") + share("host.cpu.speed");
  for (double& each : shares) each /= std::max(1 - share("workload.rate"), 1e-9);
  return shares;
}

/// Bytes a second that a new host, whose credits are full, can write in requests of one size.
double recovery_rate(const Candidate& candidate, Bytes request) {
  const auto rate = [](const RateLimits& limits, Bytes size) {
    return std::min(
        std::max(limit(limits.iops), limits.burst_iops) * static_cast<double>(size.count),
        std::max(limit(limits.throughput), limits.burst_throughput.bytes_per_second));
  };
  const DeviceOptions& data = candidate.data->options;
  const DeviceOptions& wal = candidate.wal_device();
  return std::min(
      {rate(data.limits, request),
       rate({.iops = data.write_iops, .throughput = data.write_throughput}, request),
       rate(wal.limits, wal.max_request_size),
       rate(data.network_attached ? candidate.host->options.network_storage : RateLimits{},
            request)});
}

bool is_no_faster(const DeviceOptions& device, const DeviceOptions& than) {
  return read_seconds(device) >= read_seconds(than) &&
         flush_seconds(device, 0) >= flush_seconds(than, 0) &&
         limit(device.write_transfer_rate) <= limit(than.write_transfer_rate) &&
         device.network_attached >= than.network_attached;
}

/// Leaving their limits aside.
bool has_no_better_parts(const Candidate& candidate, const Candidate& than) {
  return candidate.host->options.memory <= than.host->options.memory &&
         is_no_faster(candidate.data->options, than.data->options) &&
         is_no_faster(candidate.wal_device(), than.wal_device());
}

}  // namespace

bool is_no_better(const Candidate& candidate, const Candidate& than) {
  return candidate.protection == than.protection && has_no_better_parts(candidate, than) &&
         (candidate.wal == nullptr) == (than.wal == nullptr) &&
         std::ranges::equal(capacity(candidate), capacity(than), std::less_equal());
}

Scenario Bounds::probe_for(Scenario scenario) const {
  const DeviceOptions ideal{.read_latency{.median = kProbeLatency},
                            .write_latency{.median = kProbeLatency},
                            .latency_sigma = 0,
                            .sequential_merge_size = kibibytes(32)};
  scenario.storage = {ideal, ideal};
  scenario.host.vcpus = std::clamp(scenario.workload.clients, scenario.host.vcpus, 4096);
  return at_rate(std::move(scenario), needed_tps_);
}

void Bounds::add_probe(Bytes memory, const Result& result) {
  const auto part = [&](const std::string& name) {
    return result.time_split_ms.contains(name) ? result.time_split_ms.at(name) / 1000 : 0;
  };
  Probe probe{.memory = memory,
              .clients = result.scenario.workload.clients,
              .per_transaction = load_of(result, std::max(result.tps, 1e-9)),
              .wal_bytes = result.per_transaction.wal_bytes,
              .reads_waited_for = part("reads") / to_seconds(kProbeLatency),
              .flushes_waited_for =
                  part("wal") / std::max(to_seconds(kProbeLatency), result.wal.flush_ms / 1000),
              .other_seconds = part("client")};
  // Commits group as tightly as they must, so WAL needs no more operations than its bytes do.
  IoLoad& wal = probe.per_transaction.wal;
  wal.bytes_per_s = probe.wal_bytes;
  wal.iops = probe.wal_bytes / static_cast<double>(DeviceOptions{}.max_request_size.count);
  probe.other_seconds += part("cpu") * result.scenario.host.cpu.speed / 2;
  probes_.insert(std::ranges::lower_bound(probes_, probe.memory, {}, &Probe::memory), probe);
}

bool Bounds::has_probe(Bytes memory) const {
  return std::ranges::binary_search(probes_, memory, {}, &Probe::memory);
}

void Bounds::add_miss(const Candidate& candidate, const Verdict& verdict) {
  Miss miss{.candidate = candidate,
            .capacity = capacity(candidate),
            .utilisation = usage(load_of(verdict.at_rate.value_or(verdict.saturated)), candidate),
            .queueing = queueing(verdict.at_rate.value_or(verdict.saturated)),
            .shortfall = verdict.shortfall,
            .of_capacity = !verdict.at_rate,
            .of_latency = verdict.cause == Cause::latency,
            .of_recovery = verdict.assessment.recovery_time_s.has_value(),
            .most_gain = verdict.at_rate ? INFINITY : gain_without_queues(verdict.saturated)};
  if (verdict.cause == Cause::settings) miss.most_gain = 1;
  if (verdict.cause == Cause::downtime) {
    const std::string& recovery = verdict.at_rate->failover->recovery;
    if (recovery == recovery_code::kCrash) miss.recovery_request = kibibytes(8);
    if (recovery == recovery_code::kRestore)
      miss.recovery_request = candidate.data->options.max_request_size;
  }
  for (std::size_t kind = 0; kind < miss.capacity.size(); ++kind) {
    miss.utilisation[kind] /= miss.capacity[kind];
  }
  misses_.push_back(miss);
}

double Bounds::least_latency(const Probe& probe, const Candidate& candidate) const {
  return probe.other_seconds + probe.reads_waited_for * read_seconds(candidate.data->options) +
         probe.flushes_waited_for *
             flush_seconds(candidate.wal_device(), probe.wal_bytes * needed_tps_);
}

double Bounds::ceiling(const Candidate& candidate) const {
  const auto probe =
      std::ranges::lower_bound(probes_, candidate.host->options.memory, {}, &Probe::memory);
  if (probe == probes_.end()) return INFINITY;
  analytic::ThroughputBound bound;
  bound.add_clients(probe->clients, least_latency(*probe, candidate));
  const Resources supply = capacity(candidate);
  const Resources demand = usage(probe->per_transaction, candidate);
  for (std::size_t kind = 0; kind < supply.size(); ++kind) {
    bound.add_resource(supply[kind], demand[kind]);
  }
  return bound.tps() * kProbeSlack;
}

bool Bounds::follows_from(const Miss& miss, const Candidate& candidate) {
  const Candidate& tried = miss.candidate;
  if (!has_no_better_parts(candidate, tried) ||
      (candidate.protection != tried.protection &&
       (miss.of_recovery || !tried.protection->name.empty()))) {
    return false;
  }
  if (miss.most_gain <= miss.shortfall) return true;
  if (candidate.wal != nullptr && tried.wal == nullptr) return false;

  // What clients left idle says nothing of what a recovery lacked.
  if (const Bytes request = miss.recovery_request; request.count > 0) {
    return recovery_rate(candidate, request) <= miss.shortfall * recovery_rate(tried, request) &&
           candidate.host->options.cpu.speed <= miss.shortfall * tried.host->options.cpu.speed;
  }

  // Throughput grows no faster than the most-raised busy resource, or than any saturated one.
  const Resources supply = capacity(candidate);
  double gain = 1;
  double cap = INFINITY;
  double relieved = 0;
  for (std::size_t kind = 0; kind < supply.size(); ++kind) {
    const double utilisation = miss.utilisation[kind];
    const double ratio =
        supply[kind] > miss.capacity[kind] ? supply[kind] / miss.capacity[kind] : 1;
    if (miss.of_capacity && utilisation > kSaturated) {
      cap = std::min(cap, kIdleGain * ratio / std::min(utilisation, 1.0));
    }
    if (ratio == 1 || utilisation == 0) continue;
    // More cores shorten only the wait for one, and there is little of that while most are idle.
    const bool idle_cores = kind + 1 == supply.size() && utilisation < kBusyForCapacity &&
                            candidate.host->options.cpu.speed <= tried.host->options.cpu.speed;
    if (idle_cores) continue;
    relieved += miss.queueing[kind];
    if (utilisation < (miss.of_capacity ? kBusyForCapacity : kBusyForLatency)) {
      gain = std::max(gain, kIdleGain);
    } else {
      // A tail of latency obeys no such law.
      gain = miss.of_capacity || miss.of_recovery ? std::max(gain, ratio) : INFINITY;
    }
  }
  // Amdahl's law again: a higher limit saves at most the time that was spent waiting for it.
  if (miss.of_capacity && relieved < 1) cap = std::min(cap, 1 / (1 - relieved));
  if (miss.of_latency && relieved < kNegligibleWait) return true;
  return std::min(gain, cap) <= miss.shortfall;
}

bool Bounds::rules_out(const Candidate& candidate) const {
  return ceiling(candidate) < needed_tps_ ||
         std::ranges::any_of(
             misses_, [&](const Miss& miss) { return follows_from(miss, candidate); });
}

}  // namespace pgwhatif::planning
