// IOPS and bandwidth limits as token buckets, with burst credits.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/time.hpp"
#include "pgwhatif/options/storage.hpp"

namespace pgwhatif::sim {

/// What a request can spend its time on.
enum class DeviceLimit : std::uint8_t {
  latency,
  queue_depth,
  parallelism,
  iops,
  throughput,
  read_iops,
  read_throughput,
  write_iops,
  write_throughput,
  instance_iops,
  instance_throughput,
};
inline constexpr int kDeviceLimits = 11;

/// When a request may start, and the limit that held it back longest.
struct Admission {
  Time time;
  DeviceLimit limit = DeviceLimit::latency;
};

/// A mean load, for judging whether credits last.
struct DeviceLoad {
  double iops = 0;
  double bytes_per_second = 0;
};

class Throttle {
 public:
  /// Adds a limit on operations and the next DeviceLimit on bytes, each a `share` of `limits`.
  void add(DeviceLimit iops_limit, const RateLimits& limits, Duration depth, double share = 1);

  /// Takes the request's tokens, first come, first served, and delays `admission` until they exist.
  void admit(Time now, std::int64_t operations, std::int64_t bytes, Admission& admission) {
    for (Bucket& bucket : buckets_) {
      const auto tokens = static_cast<double>(bucket.counts_bytes ? bytes : operations);
      bucket.paid_until = std::max(bucket.paid_until, now - bucket.depth) +
                          from_nanoseconds(tokens * bucket.nanoseconds_per_token + 0.999);
      if (bucket.paid_until <= admission.time) continue;
      admission = {bucket.paid_until, bucket.limit};
      if (bucket.holds_credits) credits_ended_ = std::min(credits_ended_, now);
    }
  }

  /// Empties each credit balance that `load` would use up in the long run.
  void spend_credits(Time now, const DeviceLoad& load);
  /// Sets each credit balance to the share that the limits gave, if they gave one.
  void restore_given_credits(Time now);
  /// When credits ran out during the run, or will if `load` goes on.
  [[nodiscard]] std::optional<Time> credits_end(Time now, const DeviceLoad& load) const;

 private:
  struct Bucket {
    DeviceLimit limit;
    bool counts_bytes;
    bool holds_credits;
    double nanoseconds_per_token;
    Duration depth;
    Time paid_until = -kNever;

    [[nodiscard]] double utilisation(const DeviceLoad& load) const {
      return (counts_bytes ? load.bytes_per_second : load.iops) * nanoseconds_per_token * 1e-9;
    }
  };

  std::vector<Bucket> buckets_;
  Time credits_ended_ = kNever;
  std::optional<double> given_balance_;
};

}  // namespace pgwhatif::sim
