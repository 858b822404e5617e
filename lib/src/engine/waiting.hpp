// The ways in which processes wait for each other.
#pragma once

#include <coroutine>
#include <cstdint>
#include <utility>

#include "engine/process.hpp"

namespace pgwhatif::sim {

/// Sleepers, woken in the order in which they came.
class WaitQueue {
 public:
  struct [[nodiscard]] Wait {
    WaitQueue& queue;
    Process& process;
    bool needless;
    [[nodiscard]] bool await_ready() const { return needless; }
    void await_suspend(std::coroutine_handle<> point) const {
      process.park(point);
      process.next_waiter_ = nullptr;
      (queue.first_ != nullptr ? queue.last_->next_waiter_ : queue.first_) = &process;
      queue.last_ = &process;
    }
    void await_resume() const {}
  };

  Wait wait(Process& process) { return {*this, process, false}; }
  Wait wait_unless(bool needless, Process& process) { return {*this, process, needless}; }
  [[nodiscard]] bool empty() const { return first_ == nullptr; }

  /// False if nobody was left to wake.
  bool wake_one() {
    while (first_ != nullptr) {
      Process* process = std::exchange(first_, first_->next_waiter_);
      if (process->cancelled()) continue;
      process->wake();
      return true;
    }
    return false;
  }

  void wake_all() {
    while (wake_one()) {
    }
  }

 private:
  Process* first_ = nullptr;
  Process* last_ = nullptr;
};

/// Permits that pass straight to the longest waiter. With one permit it is a fair lock; with none,
/// it counts the items in a queue.
class Semaphore {
 public:
  explicit Semaphore(std::int64_t permits) : permits_(permits) {}

  bool try_acquire() {
    if (permits_ == 0) return false;
    --permits_;
    return true;
  }
  WaitQueue::Wait acquire(Process& process) { return waiters_.wait_unless(try_acquire(), process); }
  void release() {
    if (!waiters_.wake_one()) ++permits_;
  }

 private:
  std::int64_t permits_;
  WaitQueue waiters_;
};

/// One process sleeps until it is signalled or a deadline passes, like PostgreSQL's WaitLatch.
class Latch : Event {
 public:
  struct [[nodiscard]] Wait {
    Latch& latch;
    Time deadline;
    [[nodiscard]] bool await_ready() const { return latch.set_ || deadline <= latch.owner_.now(); }
    void await_suspend(std::coroutine_handle<> point) const {
      latch.owner_.park(point);
      latch.waiting_ = true;
      latch.deadline_ = deadline;
      latch.arm();
    }
    void await_resume() const { latch.set_ = false; }
  };

  explicit Latch(Process& owner) : owner_(owner) {}

  Wait wait_until(Time deadline) { return {*this, deadline}; }
  Wait wait() { return {*this, kNever}; }

  void set() {
    set_ = true;
    if (std::exchange(waiting_, false)) owner_.wake();
  }

 private:
  // A timer that is already due sooner is passed on when it fires, so that a latch which is set
  // often does not fill the event queue with stale timeouts.
  void arm() {
    if (deadline_ >= timer_) return;
    timer_ = deadline_;
    owner_.engine().schedule(*this, timer_);
  }

  void fire() override {
    if (owner_.now() >= timer_) timer_ = kNever;
    if (!waiting_) return;
    if (owner_.now() < deadline_) return arm();
    waiting_ = false;
    owner_.wake();
  }

  Process& owner_;
  Time deadline_ = kNever;
  Time timer_ = kNever;
  bool set_ = false;
  bool waiting_ = false;
};

}  // namespace pgwhatif::sim
