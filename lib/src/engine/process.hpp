#pragma once

#include <coroutine>
#include <functional>
#include <utility>

#include "engine/engine.hpp"
#include "engine/task.hpp"

namespace pgwhatif::sim {

/// One thread of control. Its frames are destroyed with it, so their destructors must not reach
/// into other components.
class Process : public Event {
 public:
  class [[nodiscard]] Sleep {
   public:
    Sleep(Process& process, Time until) : process_(process), until_(until) {}
    [[nodiscard, gnu::always_inline]] bool await_ready() const {
      return until_ <= process_.now() || process_.engine_.try_advance(until_);
    }
    void await_suspend(std::coroutine_handle<> point) const {
      process_.park(point);
      process_.engine_.schedule(process_, until_);
    }
    void await_resume() const {}

   private:
    Process& process_;
    Time until_;
  };

  explicit Process(Engine& engine) : engine_(engine) {}

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] Time now() const { return engine_.now(); }

  /// Calls `body` from the event loop, at the present time. `body` itself is no coroutine:
  /// `start([this] { return run(); })`. A process that has finished may be started again.
  void start(std::function<Task<>()> body) {
    starter_ = std::move(body);
    resume_point_ = nullptr;
    wake();
  }
  [[nodiscard]] bool running() const { return !cancelled_ && (starter_ || !body_.await_ready()); }

  /// It never runs again. What it holds stays held, as when a host loses power.
  void cancel() { cancelled_ = true; }
  [[nodiscard]] bool cancelled() const { return cancelled_; }

  Sleep sleep_until(Time time) { return {*this, time}; }
  Sleep sleep(Duration time) { return {*this, now() + time}; }

  /// For waiting primitives: where to continue, and that it is time to.
  void park(std::coroutine_handle<> point) { resume_point_ = point; }
  void wake() { engine_.schedule_now(*this); }

  void fire() final {
    if (cancelled_) return;
    if (resume_point_) return resume_point_.resume();
    body_ = std::exchange(starter_, nullptr)();
  }

 protected:
  /// Destroys the frames early, for a subclass whose members they refer to.
  void abandon() { body_ = {}; }

 private:
  friend class WaitQueue;

  Engine& engine_;
  std::coroutine_handle<> resume_point_;
  Process* next_waiter_ = nullptr;
  bool cancelled_ = false;
  std::function<Task<>()> starter_;
  Task<> body_;
};

}  // namespace pgwhatif::sim
