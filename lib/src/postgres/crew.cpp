#include "postgres/crew.hpp"

namespace pgwhatif::sim {

Task<> Crew::run(Backend& leader, int workers, Work work) {
  work_ = std::move(work);
  at_work_ = workers;
  if (workers > 0) co_await leader.compute();
  while (most_workers() < workers) workers_.emplace_back(leader.cpu());
  for (int number = 0; number < workers; ++number) {
    Backend& worker = workers_[number];
    worker.read_cause = leader.read_cause;
    worker.reset_statistics();
    worker.start([this, &worker] { return serve(worker); });
  }
  co_await work_(leader);
  if (at_work_ > 0) co_await leader.compute();
  const auto waiting = leader.waiting_for(WaitEvent::parallel_finish);
  while (at_work_ > 0) co_await all_done_.wait(leader);
}

Task<> Crew::serve(Backend& self) {
  co_await work_(self);
  co_await self.compute();
  usage_ += self.usage;
  add_times(times_, self.times());
  if (--at_work_ == 0) all_done_.wake_all();
}

Usage Crew::usage() const {
  Usage sum = usage_;
  for (const Backend& worker : workers_) {
    if (worker.running()) sum += worker.usage;
  }
  return sum;
}

Thread::Times Crew::times() const {
  Thread::Times sum = times_;
  for (const Backend& worker : workers_) {
    if (worker.running()) add_times(sum, worker.times());
  }
  return sum;
}

}  // namespace pgwhatif::sim
