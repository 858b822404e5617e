// The clock and the queue of future events.
#pragma once

#include <exception>

#include "core/fifo.hpp"
#include "core/time.hpp"
#include "engine/frame_pool.hpp"
#include "engine/timer_queue.hpp"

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
  [[nodiscard]] Time now() const { return now_; }
  FramePool& frames() { return frames_; }

  /// `time` must not be in the past.
  void schedule(Event& event, Time time) { timers_.push(now_.count(), {time.count(), &event}); }
  /// Fires at the present time, in the order of these calls.
  void schedule_now(Event& event) { ready_.push(&event); }

  /// Moves the clock on if nothing else is due first, which spares a process a suspension.
  bool try_advance(Time time) {
    if (time.count() >= timers_.first_time() || time > until_ || !ready_.empty()) return false;
    now_ = time;
    return true;
  }

  /// Fires events up to `until`, where the clock then stands, or until one calls `pause`.
  /// Rethrows what a process threw.
  void run_until(Time until);
  void pause() { until_ = now_; }
  void fail(std::exception_ptr error);

 private:
  Time now_{};
  Time until_{};
  TimerQueue timers_;
  Fifo<Event*> ready_;
  FramePool frames_;
  std::exception_ptr error_;
};

}  // namespace pgwhatif::sim
