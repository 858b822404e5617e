#include "hardware/limit_names.hpp"

#include <array>
#include <string>
#include <utility>

namespace pgwhatif::sim {

Limit limit_named(DeviceLimit limit, bool data, bool write) {
  if (limit == DeviceLimit::instance_iops) return {"instance IOPS", "host.network_storage.iops"};
  if (limit == DeviceLimit::instance_throughput)
    return {"instance throughput", "host.network_storage.throughput"};
  const std::array names{
      write ? std::pair{"write latency", "write_latency"}
            : std::pair{"read latency", "read_latency"},
      std::pair{"queue depth", "nr_requests"},
      std::pair{"parallelism", "parallelism"},
      std::pair{"IOPS", "iops"},
      std::pair{"throughput", "throughput"},
      std::pair{"read IOPS", "read_iops"},
      std::pair{"read throughput", "read_throughput"},
      std::pair{"write IOPS", "write_iops"},
      std::pair{"write throughput", "write_throughput"},
  };
  const auto [name, key] = names.at(static_cast<std::size_t>(limit));
  return {std::string(data ? "data " : "WAL ") + name,
          std::string(data ? "storage.data." : "storage.wal.") + key};
}

RateLimit rate_limit(DeviceLimit limit, const DeviceOptions& device, const RateLimits& instance) {
  const auto of = [](const RateLimits& limits, bool bytes) {
    const double burst = bytes ? limits.burst_throughput.bytes_per_second : limits.burst_iops;
    return RateLimit{.per_second = bytes ? limits.throughput.bytes_per_second : limits.iops,
                     .counts_bytes = bytes,
                     .on_credit = limits.burst_duration > Duration{} ? burst : 0};
  };
  switch (limit) {
    case DeviceLimit::iops:
    case DeviceLimit::throughput:
      return of(device.limits, limit == DeviceLimit::throughput);
    case DeviceLimit::read_iops:
      return {device.read_iops, false, true, false};
    case DeviceLimit::read_throughput:
      return {device.read_throughput.bytes_per_second, true, true, false};
    case DeviceLimit::write_iops:
      return {device.write_iops, false, false, true};
    case DeviceLimit::write_throughput:
      return {device.write_throughput.bytes_per_second, true, false, true};
    case DeviceLimit::instance_iops:
    case DeviceLimit::instance_throughput:
      return of(device.network_attached ? instance : RateLimits{},
                limit == DeviceLimit::instance_throughput);
    case DeviceLimit::latency:
    case DeviceLimit::queue_depth:
    case DeviceLimit::parallelism:
      break;
  }
  return {};
}

}  // namespace pgwhatif::sim
