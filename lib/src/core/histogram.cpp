#include "core/histogram.hpp"

#include <algorithm>
#include <bit>

namespace pgwhatif::sim {
namespace {
constexpr int kPrecisionBits = 6;
}

void Histogram::record(Duration value) {
  const auto count = static_cast<std::uint64_t>(value.count());
  const int shift = std::max(0, static_cast<int>(std::bit_width(count)) - kPrecisionBits - 1);
  const int bucket = (shift << kPrecisionBits) + static_cast<int>(count >> shift);
  ++counts_[bucket];
  first_ = std::min(first_, bucket);
  last_ = std::max(last_, bucket);
  ++count_;
  sum_ += static_cast<double>(count);
  max_ = std::max(max_, value);
}

Duration Histogram::lower_edge(int bucket) {
  const int shift = std::max(0, (bucket >> kPrecisionBits) - 1);
  return Duration(std::int64_t{bucket - (shift << kPrecisionBits)} << shift);
}

void Histogram::add(const Histogram& other) {
  for (int bucket = other.first_; bucket <= other.last_; ++bucket) {
    counts_[bucket] += other.counts_[bucket];
  }
  first_ = std::min(first_, other.first_);
  last_ = std::max(last_, other.last_);
  count_ += other.count_;
  sum_ += other.sum_;
  max_ = std::max(max_, other.max_);
}

void Histogram::clear() {
  for (int bucket = first_; bucket <= last_; ++bucket) counts_[bucket] = 0;
  first_ = kBuckets;
  last_ = -1;
  count_ = 0;
  sum_ = 0;
  max_ = {};
}

Duration Histogram::mean() const {
  return count_ == 0 ? Duration{} : from_nanoseconds(sum_ / static_cast<double>(count_));
}

Duration Histogram::percentile(double percent) const {
  double rank = percent / 100 * static_cast<double>(count_);
  for (int bucket = first_; bucket <= last_; ++bucket) {
    const auto inside = static_cast<double>(counts_[bucket]);
    if (inside > 0 && rank <= inside) {
      const Duration width = lower_edge(bucket + 1) - lower_edge(bucket);
      return std::min(max_, lower_edge(bucket) + scaled(width, rank / inside));
    }
    rank -= inside;
  }
  return max_;
}

}  // namespace pgwhatif::sim
