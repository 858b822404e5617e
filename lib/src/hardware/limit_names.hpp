// A device's limits as results name them.
#pragma once

#include "hardware/throttle.hpp"
#include "pgwhatif/result.hpp"

namespace pgwhatif::sim {

/// Of the data device, or else of WAL's. `write` matters only to a latency.
Limit limit_named(DeviceLimit limit, bool data, bool write);

/// A limit that is a rate, and what counts against it.
struct RateLimit {
  double per_second = 0;  ///< Zero: none.
  bool counts_bytes = false;
  bool reads = true;
  bool writes = true;
  double on_credit = 0;  ///< The rate while there are credits. Zero: there are none.
};
RateLimit rate_limit(DeviceLimit limit, const DeviceOptions& device, const RateLimits& instance);

}  // namespace pgwhatif::sim
