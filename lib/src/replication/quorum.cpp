#include "replication/quorum.hpp"

#include <algorithm>

namespace pgwhatif::sim {

Quorum::Quorum(Host& primary, const StandbyNames& names, std::deque<Standby>& standbys)
    : any_(names.any) {
  const auto priority = [&](const Standby* standby) {
    return names.priority_of(standby->options().name);
  };
  for (Standby& standby : standbys) {
    if (!priority(&standby)) continue;
    listed_.insert(std::ranges::upper_bound(listed_, priority(&standby), {}, priority), &standby);
    standby.on_change = [this] { release_waiters(); };
  }
  count_ = std::min<std::int64_t>(names.count, std::ssize(listed_));

  const SynchronousCommit level = primary.setup().postgres.synchronous_commit;
  if (level == SynchronousCommit::remote_write) stage_ = Standby::kWrite;
  if (level == SynchronousCommit::remote_apply) stage_ = Standby::kReplay;
  waits_ = count_ > 0 && level > SynchronousCommit::local;
  if (!waits_) return;
  primary.transactions().commit_wait = [this](Session& session, Lsn lsn) {
    return wait(session, lsn);
  };
}

Task<> Quorum::wait(Session& session, Lsn lsn) {
  co_await session.compute();
  if (lsn <= confirmed_) co_return;
  WaitQueue released;
  waiters_.emplace(lsn, &released);
  const auto waiting = session.waiting_for(WaitEvent::sync_rep);
  co_await released.wait(session);
}

void Quorum::release_waiters() {
  positions_.clear();
  for (const Standby* standby : listed_) {
    if (standby->connected()) positions_.push_back(standby->reported(stage_));
  }
  if (std::ssize(positions_) < count_) return;
  if (!any_) positions_.resize(count_);
  std::ranges::sort(positions_, std::greater{});
  confirmed_ = std::max(confirmed_, positions_[count_ - 1]);
  for (; !waiters_.empty() && waiters_.top().first <= confirmed_; waiters_.pop()) {
    waiters_.top().second->wake_one();
  }
}

std::string_view Quorum::state_of(const Standby& standby) const {
  if (!standby.alive()) return "failed";
  const auto place = std::ranges::find(listed_, &standby);
  if (place == listed_.end()) return "async";
  if (any_) return "quorum";
  return std::ranges::count_if(listed_.begin(), place, &Standby::connected) < count_ ? "sync"
                                                                                     : "potential";
}

bool Quorum::blocked() const {
  return waits_ && std::ranges::count_if(listed_, &Standby::alive) < count_;
}

}  // namespace pgwhatif::sim
