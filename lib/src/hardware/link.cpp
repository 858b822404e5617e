#include "hardware/link.hpp"

#include <algorithm>

namespace pgwhatif::sim {

Duration transfer_time(double bytes, Throughput rate) {
  return rate.bytes_per_second > 0 ? from_seconds(bytes / rate.bytes_per_second) : Duration{};
}

Link::Link(const LatencyDistribution& round_trip, double sigma, Throughput bandwidth, Random random)
    : round_trip_(round_trip, sigma), bandwidth_(bandwidth), random_(random) {}

Link::Passage Link::carry(Time now, std::int64_t bytes) {
  const Duration delay = (from_nanoseconds(round_trip_(random_)) + added_round_trip_) / 2;
  last_.departure =
      std::max(now, last_.departure) + transfer_time(static_cast<double>(bytes), bandwidth_);
  last_.arrival = std::max(last_.arrival, last_.departure + delay);
  return last_;
}

}  // namespace pgwhatif::sim
