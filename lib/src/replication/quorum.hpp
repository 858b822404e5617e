// The wait for synchronous standbys: SyncRepWaitForLSN and SyncRepReleaseWaiters of syncrep.c.
#pragma once

#include <deque>
#include <functional>
#include <queue>
#include <string_view>
#include <utility>
#include <vector>

#include "core/standby_names.hpp"
#include "replication/standby.hpp"

namespace pgwhatif::sim {

class Quorum {
 public:
  /// Makes the primary's commits wait. It never asks for more standbys than `names` finds.
  Quorum(Host& primary, const StandbyNames& names, std::deque<Standby>& standbys);

  /// pg_stat_replication's sync_state, or "failed".
  [[nodiscard]] std::string_view state_of(const Standby& standby) const;
  /// Whether commits wait for more standbys than are alive.
  [[nodiscard]] bool blocked() const;

 private:
  using Waiter = std::pair<Lsn, WaitQueue*>;

  Task<> wait(Session& session, Lsn lsn);
  void release_waiters();

  bool any_;
  bool waits_ = false;
  std::int64_t count_ = 0;
  Standby::Stage stage_ = Standby::kFlush;
  std::vector<const Standby*> listed_;  // By priority.
  std::vector<Lsn> positions_;
  Lsn confirmed_ = 0;
  std::priority_queue<Waiter, std::vector<Waiter>, std::greater<>> waiters_;
};

}  // namespace pgwhatif::sim
