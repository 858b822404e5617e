// Exclusive row locks, held until the transaction ends, with deadlock detection. All waiters wake
// when the holder ends, to find the row's new version, and get it in the order in which they came.
#pragma once

#include <cstdint>
#include <vector>

#include "core/slot_table.hpp"
#include "postgres/session.hpp"

namespace pgwhatif::sim {

class RowLocks {
 public:
  explicit RowLocks(Duration deadlock_timeout) : deadlock_timeout_(deadlock_timeout) {}

  /// False if another session holds the row.
  bool try_lock(Session& session, int table, std::int64_t key);
  /// Returns with the lock, or with the session `deadlocked`.
  Task<> wait_for(Session& session, int table, std::int64_t key);
  [[nodiscard]] bool has_waiters(const Session& session) const;
  void release_all(Session& session);

 private:
  struct Lock {
    std::uint64_t row = 0;  // A bijective hash of the table and the key.
    Session* holder = nullptr;
    Session* first_waiter = nullptr;
    Session* last_waiter = nullptr;
  };

  [[nodiscard]] std::int64_t find(std::uint64_t row) const {
    return table_.find(row, [&](std::int64_t at) { return locks_[at].row == row; });
  }
  [[nodiscard]] bool closes_cycle(const Session& session, std::int64_t lock) const;

  Duration deadlock_timeout_;
  IndexTable table_{1024};
  std::vector<Lock> locks_;
  std::vector<std::int64_t> free_locks_;
};

}  // namespace pgwhatif::sim
