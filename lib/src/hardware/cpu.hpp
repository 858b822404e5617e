// Cores with one run queue, and the threads that use them. Left out: priorities, pre-emption on
// wake-up, and the slowing of a core by its hyperthread sibling.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/log_normal.hpp"
#include "core/random.hpp"
#include "engine/process.hpp"
#include "engine/servers.hpp"
#include "pgwhatif/options/host.hpp"

namespace pgwhatif::sim {

/// Of waking a core. It sleeps deeper, and its caches grow colder, the longer it has been idle.
Duration cost_of_idling(const CpuCosts& costs, double idle_ns);

class Thread;

class Cpu {
 public:
  Cpu(Engine& engine, int cores, const CpuCosts& costs, Random random);
  Cpu(const Cpu&) = delete;

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] int cores() const { return cores_; }
  [[nodiscard]] const CpuCosts& costs() const { return costs_; }
  /// Core time handed out so far.
  [[nodiscard]] Duration busy() const { return busy_; }

  /// Queues `cost`, as on a core of speed 1, and returns when it is done.
  Time run(Duration cost) {
    if (costs_.idle_wakeup > Duration{}) cost += wakeup_cost();
    const Duration time = scaled(cost, time_per_cost_(random_));
    busy_ += time;
    return run_queue_->serve(engine_.now(), time);
  }

  /// From now on its threads queue for the cores of `other`.
  void share_cores_of(Cpu& other) { run_queue_ = other.run_queue_; }

  /// Cancels every thread, as when the host fails.
  void halt();

 private:
  friend class Thread;

  [[nodiscard]] Duration wakeup_cost() const;

  Engine& engine_;
  int cores_;
  CpuCosts costs_;
  Random random_;
  LogNormal time_per_cost_;
  Servers own_cores_;
  Servers* run_queue_ = &own_cores_;
  Duration busy_{};

  std::vector<Thread*> threads_;
};

/// A process on a host. It runs up a debt of CPU time, and pays it in one piece before it waits.
/// All of its time is put down to one of a few states, which the layers above name.
class Thread : public Process {
 public:
  static constexpr int kStates = 32;
  static constexpr int kOnCpu = 0;  ///< Running or runnable.
  using Times = std::array<Duration, kStates>;

  /// Puts blocked time down to a state while it lives, and charges a context switch for it.
  class [[nodiscard]] Waiting {
   public:
    Waiting(Thread& thread, int state) : thread_(thread), outer_(thread.state_) {
      thread.enter(state);
    }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    [[gnu::always_inline]] ~Waiting() {
      if (thread_.now() > thread_.since_) thread_.owed_ += thread_.context_switch_;
      thread_.enter(outer_);
    }

   private:
    Thread& thread_;
    int outer_;
  };

  explicit Thread(Cpu& cpu);
  ~Thread() override { abandon(); }

  [[nodiscard]] Cpu& cpu() const { return cpu_; }
  [[nodiscard]] const CpuCosts& costs() const { return cpu_.costs_; }

  void charge(Duration cost) { owed_ += cost; }

  /// Runs what has been charged.
  Sleep compute() {
    if (owed_ == Duration{}) return sleep_until(now());
    on_cpu_until_ = cpu_.run(std::exchange(owed_, {}));
    times_[kOnCpu] += on_cpu_until_ - now();
    since_ += on_cpu_until_ - now();
    return sleep_until(on_cpu_until_);
  }

  /// For loops that may not wait for long: runs what has been charged once it fills a time slice.
  Sleep compute_if_due() { return slice_is_due() ? compute() : sleep_until(now()); }
  [[nodiscard]] bool slice_is_due() const { return owed_ >= 500us; }

  /// Time in each state since the last `reset_times`.
  [[nodiscard]] Times times() const;
  void reset_times();
  /// Of those, the time on a core or in its queue. Only for the thread itself to ask.
  [[nodiscard]] Duration cpu_time() const { return times_[kOnCpu] + (now() - since_); }

 private:
  void enter(int state) {
    times_[state_] += now() - since_;
    since_ = now();
    state_ = state;
  }

  Cpu& cpu_;
  Duration context_switch_;
  Duration owed_{};
  Time since_;  // Moved on by each slice of CPU time, so that `state_` gets only the rest.
  Time on_cpu_until_{};
  int state_ = kOnCpu;
  Times times_{};
};

}  // namespace pgwhatif::sim
