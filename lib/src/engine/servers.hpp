#pragma once

#include <algorithm>
#include <vector>

#include "core/time.hpp"

namespace pgwhatif::sim {

/// Identical servers behind one first-come, first-served queue. A job's end is known when it
/// arrives, so queueing costs no event.
class Servers {
 public:
  explicit Servers(int count) : free_at_(count) { free_at_.push_back(Time::max().count()); }

  [[nodiscard]] Time first_free() const { return Time(free_at_[0]); }

  /// Books the server that is free first, and returns when the job ends.
  Time serve(Time arrival, Duration service) {
    const Time::rep end = std::max(arrival.count(), free_at_[0]) + service.count();
    const std::size_t count = free_at_.size() - 1;
    std::size_t index = 0;
    for (std::size_t child = 1; child < count; child = 2 * index + 1) {
      child += static_cast<std::size_t>(free_at_[child + 1] < free_at_[child]);
      if (end <= free_at_[child]) break;
      free_at_[index] = free_at_[child];
      index = child;
    }
    free_at_[index] = end;
    return Time(end);
  }

 private:
  // A min-heap, then a sentinel. Bare counts, since g++ 12 compares durations slowly.
  std::vector<Time::rep> free_at_;
};

}  // namespace pgwhatif::sim
