#include "postgres/row_locks.hpp"

#include "core/random.hpp"

namespace pgwhatif::sim {
namespace {

/// Cycles are broken as they form, so the chain always ends.
bool closes_cycle(const Session& session, const Session* holder) {
  while (holder != nullptr && holder != &session) holder = holder->blocked_by;
  return holder != nullptr;
}

}  // namespace

Session* RowLocks::try_lock(Session& session, std::uint64_t row) {
  std::int64_t index = table_.find(row, [&](std::int64_t at) { return locks_[at].row == row; });
  if (index != IndexTable::kAbsent) {
    return locks_[index].holder == &session ? nullptr : locks_[index].holder;
  }
  if (free_locks_.empty()) {
    free_locks_.push_back(std::ssize(locks_));
    locks_.emplace_back();
  }
  index = free_locks_.back();
  free_locks_.pop_back();
  locks_[index] = {row, &session};
  table_.insert(row, index);
  session.locks.push_back(index);
  return nullptr;
}

Task<bool> RowLocks::lock(Session& session, int table, std::int64_t key) {
  const std::uint64_t row = scramble(static_cast<std::uint64_t>(key) << 10U | table);
  return try_lock(session, row) == nullptr ? Task<bool>(true) : wait_for(session, row);
}

Task<bool> RowLocks::wait_for(Session& session, std::uint64_t row) {
  while (true) {
    co_await session.compute();
    Session* holder = try_lock(session, row);
    if (holder == nullptr) co_return true;
    const auto waiting = session.waiting_for(WaitEvent::row_lock);
    if (closes_cycle(session, holder)) {
      co_await session.sleep(deadlock_timeout_);
      co_return false;
    }
    session.blocked_by = holder;
    co_await holder->blocked.wait(session);
    session.blocked_by = nullptr;
    session.charge(session.costs().row_write);  // Following the update chain, and checking again.
  }
}

void RowLocks::release_all(Session& session) {
  for (const std::int64_t index : session.locks) {
    table_.erase(locks_[index].row, index);
    free_locks_.push_back(index);
  }
  session.locks.clear();
  session.blocked.wake_all();
}

}  // namespace pgwhatif::sim
