// The clock and the queue of future events.
#pragma once

#include <exception>
#include <vector>

#include "core/fifo.hpp"
#include "core/time.hpp"
#include "engine/frame_pool.hpp"

namespace pgwhatif::sim {

/// Something that happens at a scheduled time. It must stay in place until the run ends.
class Event {
 public:
  Event() = default;
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  virtual ~Event() = default;
  virtual void fire() = 0;
};

/// Must outlive its processes. Events due at the same time fire in a repeatable order.
class Engine {
 public:
  Engine();

  [[nodiscard]] Time now() const { return now_; }
  FramePool& frames() { return frames_; }

  void schedule(Event& event, Time time);
  /// Fires at the present time, in the order of these calls.
  void schedule_now(Event& event) { ready_.push(&event); }

  /// Moves the clock on if nothing else is due first, which spares a process a suspension.
  bool try_advance(Time time) {
    const Time next = root_vacant_ ? std::min(timers_[2].time, timers_[3].time) : timers_[1].time;
    if (time >= next || time > until_ || !ready_.empty()) return false;
    now_ = time;
    return true;
  }

  /// Fires events up to `until`, where the clock then stands, or until one calls `pause`.
  /// Rethrows what a process threw.
  void run_until(Time until);
  void pause() { until_ = now_; }
  void fail(std::exception_ptr error);

 private:
  struct Timer {
    Time time = Time::max();
    Event* event = nullptr;
  };

  void replace_root(Timer timer);
  void remove_root();

  Time now_{};
  Time until_{};
  // A binary heap from index 1, padded with idle timers. A fired timer's place stays vacant for
  // the one that it usually schedules, which halves the sifting.
  std::vector<Timer> timers_;
  std::size_t timer_count_ = 0;
  bool root_vacant_ = false;
  Fifo<Event*> ready_;
  FramePool frames_;
  std::exception_ptr error_;
};

}  // namespace pgwhatif::sim
