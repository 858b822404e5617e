#include "hardware/writeback_throttle.hpp"

#include <cmath>

namespace pgwhatif::sim {
namespace {
constexpr Duration kWindow = 100ms;
constexpr int kWritesForAVerdict = 3;
}  // namespace

WritebackThrottle::WritebackThrottle(Duration target, int queue_depth)
    : target_(target), queue_depth_(queue_depth) {}

int WritebackThrottle::max_depth() const {
  const int depth = std::min(kDefaultDepth, queue_depth_);
  if (scale_step_ >= 0) return 1 + ((depth - 1) >> scale_step_);
  return std::max(1, std::min(1 + ((depth - 1) << -scale_step_), 3 * queue_depth_ / 4));
}

int WritebackThrottle::limit(Time now, Urgency urgency) const {
  const int depth = max_depth();
  if (urgency == Urgency::awaited || now < last_dirty_pause_ + 1s) return depth;
  if (urgency == Urgency::background || now < last_read_ + kWindow) return (depth + 3) / 4;
  return depth <= 2 ? depth : (depth + 1) / 2;
}

WritebackThrottle::Urgency WritebackThrottle::urgency_of(const IoRequest& request) {
  if (request.awaited) return Urgency::awaited;
  return request.cause == IoCause::writeback ? Urgency::background : Urgency::normal;
}

WaitQueue::Wait WritebackThrottle::acquire(Process& process, const IoRequest& request) {
  const bool admitted = admits(process.now(), request);
  if (admitted) {
    enter(request);
  } else {
    urgencies_.push(urgency_of(request));
  }
  return waiters_.wait_unless(admitted, process);
}

void WritebackThrottle::account(Time now, const IoRequest& request, Duration latency) {
  if (now >= window_end_) end_window(now);
  if (!is_write(request.cause)) {
    last_read_ = now;
    fastest_read_ = std::min(fastest_read_, latency);
    return;
  }
  ++window_writes_;
  if (!applies_to(request)) return;
  --in_flight_;
  const int depth = max_depth();
  const int normal = depth <= 2 ? depth : (depth + 1) / 2;
  if (in_flight_ == 0 || normal - in_flight_ >= std::max(1, (depth + 3) / 8)) admit_waiters(now);
}

void WritebackThrottle::admit_waiters(Time now) {
  while (!urgencies_.empty() && in_flight_ < limit(now, urgencies_.front())) {
    urgencies_.pop();
    if (waiters_.wake_one()) ++in_flight_;
  }
}

void WritebackThrottle::end_window(Time now) {
  const bool judged = fastest_read_ != kNever && window_writes_ >= kWritesForAVerdict;
  if (judged && fastest_read_ > target_) {
    if (max_depth() > 1) scale_step_ = scale_step_ < 0 ? 0 : scale_step_ + 1;
  } else if ((window_writes_ > 0 || in_flight_ > 0) &&
             (scale_step_ > 0 || (max_depth() < 3 * queue_depth_ / 4))) {
    --scale_step_;
    admit_waiters(now);
  }
  window_end_ = now + scaled(kWindow, 1 / std::sqrt(std::max(scale_step_, 0) + 1));
  fastest_read_ = kNever;
  window_writes_ = 0;
}

}  // namespace pgwhatif::sim
