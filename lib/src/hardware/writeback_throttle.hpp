// Linux's writeback throttling (block/blk-wbt.c): fewer buffered writes may be in flight while
// even the fastest read of a window misses the target. Left out: the rule for a stalled read.
#pragma once

#include "core/fifo.hpp"
#include "engine/waiting.hpp"
#include "hardware/io_request.hpp"

namespace pgwhatif::sim {

class WritebackThrottle {
 public:
  static constexpr int kDefaultDepth = 16;

  WritebackThrottle(Duration target, int queue_depth);

  /// Whether the request may `enter` at once.
  [[nodiscard]] bool admits(Time now, const IoRequest& request) const {
    return !applies_to(request) ||
           (urgencies_.empty() && in_flight_ < limit(now, urgency_of(request)));
  }
  void enter(const IoRequest& request) { in_flight_ += applies_to(request) ? 1 : 0; }
  /// Enters, after a wait if need be.
  WaitQueue::Wait acquire(Process& process, const IoRequest& request);

  void completed(Time now, const IoRequest& request, Duration latency) {
    if (target_ > Duration{}) account(now, request, latency);
  }
  /// A writer was just paused for dirty pages, so writeback may use the whole depth for a while.
  void note_dirty_pause(Time now) { last_dirty_pause_ = now; }

 private:
  enum class Urgency : std::uint8_t { awaited, normal, background };

  /// The file system's journal is exempt (REQ_IDLE).
  [[nodiscard]] bool applies_to(const IoRequest& request) const {
    return target_ > Duration{} && is_write(request.cause) && request.cause != IoCause::journal;
  }
  static Urgency urgency_of(const IoRequest& request);
  void account(Time now, const IoRequest& request, Duration latency);
  void end_window(Time now);
  void admit_waiters(Time now);
  [[nodiscard]] int max_depth() const;
  [[nodiscard]] int limit(Time now, Urgency urgency) const;

  Duration target_;
  int queue_depth_;
  int scale_step_ = 0;
  int in_flight_ = 0;
  WaitQueue waiters_;
  Fifo<Urgency> urgencies_;
  Time window_end_{};
  Duration fastest_read_ = kNever;
  int window_writes_ = 0;
  Time last_read_ = -kNever;
  Time last_dirty_pause_ = -kNever;
};

}  // namespace pgwhatif::sim
