#include "engine/engine.hpp"

#include <utility>

namespace pgwhatif::sim {

Engine::Engine() : timers_(64) {}

void Engine::schedule(Event& event, Time time) {
  if (std::exchange(root_vacant_, false)) return replace_root({time, &event});
  if (timer_count_ + 4 >= timers_.size()) timers_.resize(timers_.size() * 2);
  std::size_t index = ++timer_count_;
  for (; index > 1 && time < timers_[index / 2].time; index /= 2) {
    timers_[index] = timers_[index / 2];
  }
  timers_[index] = {time, &event};
}

void Engine::replace_root(Timer timer) {
  Timer* const timers = timers_.data();
  const std::size_t count = timer_count_;
  std::size_t index = 1;
  for (std::size_t child = 2; child <= count; child = index * 2) {
    child += static_cast<std::size_t>(timers[child + 1].time < timers[child].time);
    if (timer.time < timers[child].time) break;
    timers[index] = timers[child];
    index = child;
  }
  timers[index] = timer;
}

void Engine::remove_root() {
  root_vacant_ = false;
  const Timer last = std::exchange(timers_[timer_count_--], Timer{});
  if (timer_count_ > 0) replace_root(last);
}

void Engine::run_until(Time until) {
  until_ = until;
  while (!error_) {
    if (!ready_.empty()) {
      ready_.pop()->fire();
      continue;
    }
    if (root_vacant_) remove_root();
    const Timer next = timers_[1];
    if (next.time > until_) break;
    now_ = next.time;
    root_vacant_ = true;
    next.event->fire();
  }
  if (error_) std::rethrow_exception(error_);
  now_ = std::max(now_, until_);
}

void Engine::fail(std::exception_ptr error) { error_ = std::move(error); }

}  // namespace pgwhatif::sim
