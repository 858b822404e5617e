#include "analytic/throughput.hpp"

#include <algorithm>

namespace pgwhatif::analytic {

void ThroughputBound::add_resource(double capacity, double demand) {
  if (capacity > 0 && demand > 0) tps_ = std::min(tps_, capacity / demand);
}

void ThroughputBound::add_device(const DeviceOptions& device, const RateLimits& instance,
                                 const IoDemand& demand) {
  const auto add_shared = [&](const RateLimits& limits) {
    add_resource(limits.iops, demand.reads + demand.writes);
    add_resource(limits.throughput.bytes_per_second, demand.read_bytes + demand.written_bytes);
  };
  add_shared(device.limits);
  if (device.network_attached) add_shared(instance);
  add_resource(device.read_iops, demand.reads);
  add_resource(device.write_iops, demand.writes);
  add_resource(device.read_throughput.bytes_per_second, demand.read_bytes);
  add_resource(device.write_throughput.bytes_per_second, demand.written_bytes);
}

}  // namespace pgwhatif::analytic
