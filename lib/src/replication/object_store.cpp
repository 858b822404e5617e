#include "replication/object_store.hpp"

#include <algorithm>

#include "hardware/link.hpp"

namespace pgwhatif::sim {
namespace {
constexpr double kLatencySigma = 0.38;  // S3's PUT has a median of 64 ms and a p99 of 154 ms.
}

ObjectStore::ObjectStore(const ArchiveOptions& options, Random random)
    : options_(options), latency_(options.request_latency, kLatencySigma), random_(random) {}

void ObjectStore::charge_compression(Backend& backend, std::int64_t bytes) const {
  backend.charge(transfer_time(static_cast<double>(bytes), options_.compression_speed));
}

Duration ObjectStore::request_time(std::int64_t bytes) {
  return from_nanoseconds(latency_(random_)) +
         transfer_time(compressed(bytes), options_.stream_throughput);
}

Duration ObjectStore::upload_time(Time now, std::int64_t bytes) {
  network_free_ =
      std::max(now, network_free_) + transfer_time(compressed(bytes), options_.bandwidth);
  return std::max(request_time(bytes), network_free_ - now);
}

}  // namespace pgwhatif::sim
