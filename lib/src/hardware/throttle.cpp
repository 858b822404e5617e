#include "hardware/throttle.hpp"

namespace pgwhatif::sim {

void Throttle::add(DeviceLimit iops_limit, const RateLimits& limits, Duration depth, double share) {
  const auto add_rate = [&](bool bytes, double baseline, double burst) {
    if (baseline <= 0) return;
    const auto limit = static_cast<DeviceLimit>(static_cast<int>(iops_limit) + (bytes ? 1 : 0));
    const bool bursts = burst > baseline && limits.burst_duration > Duration{};
    // Credits are a deep bucket at the baseline rate, behind a shallow one at the burst rate.
    if (bursts) buckets_.push_back({limit, bytes, false, 1e9 / (burst * share), depth});
    const Duration credits = bursts ? scaled(limits.burst_duration, burst / baseline - 1) : 0s;
    buckets_.push_back({limit, bytes, bursts, 1e9 / (baseline * share), std::max(depth, credits)});
  };
  given_balance_ = limits.burst_balance;
  add_rate(false, limits.iops, limits.burst_iops);
  add_rate(true, limits.throughput.bytes_per_second, limits.burst_throughput.bytes_per_second);
}

void Throttle::spend_credits(Time now, const DeviceLoad& load) {
  // The load is an estimate, so one that comes close to the baseline keeps nothing either.
  constexpr double kKeepsCreditsBelow = 0.8;
  if (given_balance_) return;
  for (Bucket& bucket : buckets_) {
    if (!bucket.holds_credits || bucket.utilisation(load) < kKeepsCreditsBelow) continue;
    bucket.paid_until = now;
    bucket.holds_credits = false;
  }
}

void Throttle::restore_given_credits(Time now) {
  if (!given_balance_) return;
  credits_ended_ = kNever;
  for (Bucket& bucket : buckets_) {
    if (bucket.holds_credits) bucket.paid_until = now - scaled(bucket.depth, *given_balance_);
  }
}

std::optional<Time> Throttle::credits_end(Time now, const DeviceLoad& load) const {
  if (credits_ended_ != kNever) return credits_ended_;
  Time end = kNever;
  for (const Bucket& bucket : buckets_) {
    const double overdraft = bucket.utilisation(load) - 1;
    if (!bucket.holds_credits || overdraft <= 0) continue;
    end =
        std::min(end, now + scaled(std::min(now - bucket.paid_until, bucket.depth), 1 / overdraft));
  }
  return end == kNever ? std::nullopt : std::optional(end);
}

}  // namespace pgwhatif::sim
