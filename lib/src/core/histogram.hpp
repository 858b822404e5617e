#pragma once

#include <cstdint>
#include <vector>

#include "core/time.hpp"

namespace pgwhatif::sim {

/// Counts durations in buckets under 1.6% wide, from a nanosecond to centuries.
class Histogram {
 public:
  static constexpr int kBuckets = 58 * 64;

  void record(Duration value);
  void add(const Histogram& other);
  void clear();

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] Duration mean() const;
  [[nodiscard]] Duration max() const { return max_; }
  [[nodiscard]] Duration percentile(double percent) const;

  [[nodiscard]] std::int64_t count_in(int bucket) const { return counts_[bucket]; }
  static Duration lower_edge(int bucket);

 private:
  std::vector<std::int64_t> counts_ = std::vector<std::int64_t>(kBuckets);
  int first_ = kBuckets;  // The buckets in use, so that a histogram a second stays cheap.
  int last_ = -1;
  std::int64_t count_ = 0;
  double sum_ = 0;
  Duration max_{};
};

}  // namespace pgwhatif::sim
