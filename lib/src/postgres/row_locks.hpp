// Row locks, held until the transaction ends, with XactLockTableWait and deadlock detection. All
// waiters wake when the holder ends, and race for the row. Left out: shared locks.
#pragma once

#include <cstdint>
#include <vector>

#include "core/slot_table.hpp"
#include "postgres/session.hpp"

namespace pgwhatif::sim {

class RowLocks {
 public:
  explicit RowLocks(Duration deadlock_timeout) : deadlock_timeout_(deadlock_timeout) {}

  /// False if the session was chosen to break a deadlock, and must abort.
  Task<bool> lock(Session& session, int table, std::int64_t key);
  void release_all(Session& session);

 private:
  struct Lock {
    std::uint64_t row;  // A bijective hash of the table and the key.
    Session* holder;
  };

  /// The other session that holds the row, or null once it is this one's.
  Session* try_lock(Session& session, std::uint64_t row);
  Task<bool> wait_for(Session& session, std::uint64_t row);

  Duration deadlock_timeout_;
  IndexTable table_{1024};
  std::vector<Lock> locks_;
  std::vector<std::int64_t> free_locks_;
};

}  // namespace pgwhatif::sim
