#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace pgwhatif::sim {

class Event;

/// Future events, earliest first. Most are due within milliseconds and at different microseconds,
/// and take a slot of a wheel at constant cost. The rest go to a binary heap.
class TimerQueue {
 public:
  struct Timer {
    std::int64_t time = std::numeric_limits<std::int64_t>::max();
    Event* event = nullptr;
  };

  [[nodiscard]] std::int64_t first_time() const { return std::min(wheel_time_, heap_[1].time); }

  void push(std::int64_t now, Timer timer) {
    const std::size_t slot = slot_of(timer.time);
    const std::uint64_t bit = std::uint64_t{1} << slot % 64;
    if (timer.time - now >= kHorizon || (taken_[slot / 64] & bit) != 0) return push_on_heap(timer);
    taken_[slot / 64] |= bit;
    words_in_use_ |= std::uint64_t{1} << slot / 64;
    wheel_[slot] = timer;
    wheel_time_ = std::min(wheel_time_, timer.time);
  }

  /// The event that is due at `first_time`.
  Event* pop() {
    if (heap_[1].time < wheel_time_) return pop_from_heap();
    const std::size_t slot = slot_of(wheel_time_);
    const std::size_t word = slot / 64;
    taken_[word] ^= std::uint64_t{1} << slot % 64;
    words_in_use_ ^= static_cast<std::uint64_t>(taken_[word] == 0) << word;
    // The horizon stops a word short of a full turn, so this word holds only later slots.
    const std::size_t next = (word + std::countr_zero(std::rotr(words_in_use_, word))) % 64;
    wheel_time_ =
        words_in_use_ == 0 ? Timer{}.time : wheel_[next * 64 + std::countr_zero(taken_[next])].time;
    return wheel_[slot].event;
  }

 private:
  static constexpr int kSlotBits = 10;
  static constexpr std::int64_t kSlots = 4096;
  static constexpr std::int64_t kHorizon = (kSlots - 64) << kSlotBits;

  static std::size_t slot_of(std::int64_t time) { return (time >> kSlotBits) & (kSlots - 1); }

  void push_on_heap(Timer timer) {
    if (heap_size_ + 2 >= heap_.size()) heap_.resize(heap_.size() * 2);
    std::size_t index = ++heap_size_;
    for (; index > 1 && timer.time < heap_[index / 2].time; index /= 2) {
      heap_[index] = heap_[index / 2];
    }
    heap_[index] = timer;
  }

  Event* pop_from_heap() {
    Event* const first = heap_[1].event;
    const Timer last = std::exchange(heap_[heap_size_--], Timer{});
    std::size_t index = 1;
    for (std::size_t child = 2; child <= heap_size_; child = index * 2) {
      child += static_cast<std::size_t>(heap_[child + 1].time < heap_[child].time);
      if (last.time < heap_[child].time) break;
      heap_[index] = heap_[child];
      index = child;
    }
    if (heap_size_ > 0) heap_[index] = last;
    return first;
  }

  std::int64_t wheel_time_ = Timer{}.time;
  std::uint64_t words_in_use_ = 0;
  std::array<std::uint64_t, kSlots / 64> taken_{};
  std::vector<Timer> wheel_ = std::vector<Timer>(kSlots);
  std::vector<Timer> heap_ = std::vector<Timer>(64);  // From index 1, padded with idle timers.
  std::size_t heap_size_ = 0;
};

}  // namespace pgwhatif::sim
