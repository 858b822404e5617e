// The parallel workers of one maintenance command. Left out: the milliseconds that they take to
// start, and the server's limits on all workers together.
#pragma once

#include <deque>
#include <functional>

#include "engine/waiting.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

class Crew {
 public:
  /// No coroutine itself: it returns one.
  using Work = std::function<Task<>(Backend&)>;

  /// The leader and so many workers each do `work`, and then the leader waits for them.
  Task<> run(Backend& leader, int workers, Work work);

  /// Of the workers, so far.
  [[nodiscard]] Usage usage() const;
  [[nodiscard]] Thread::Times times() const;
  [[nodiscard]] int most_workers() const { return static_cast<int>(workers_.size()); }

 private:
  Task<> serve(Backend& self);

  Work work_;
  int at_work_ = 0;
  Usage usage_;
  Thread::Times times_{};
  WaitQueue all_done_;
  std::deque<Backend> workers_;
};

}  // namespace pgwhatif::sim
