#include "postgres/row_locks.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace pgwhatif::sim {
namespace {

std::uint64_t row_id(int table, std::int64_t key) {
  return scramble(static_cast<std::uint64_t>(key) << 10U | table);
}

}  // namespace

bool RowLocks::try_lock(Session& session, int table, std::int64_t key) {
  const std::uint64_t row = row_id(table, key);
  std::int64_t index = find(row);
  if (index != IndexTable::kAbsent) return locks_[index].holder == &session;
  if (free_locks_.empty()) {
    free_locks_.push_back(std::ssize(locks_));
    locks_.emplace_back();
  }
  index = free_locks_.back();
  free_locks_.pop_back();
  locks_[index] = {row, &session};
  table_.insert(row, index);
  session.locks.push_back(index);
  return true;
}

/// Cycles are broken as they form, so the chain always ends.
bool RowLocks::closes_cycle(const Session& session, std::int64_t lock) const {
  while (lock >= 0 && locks_[lock].holder != &session) lock = locks_[lock].holder->awaited_lock;
  return lock >= 0;
}

Task<> RowLocks::wait_for(Session& session, int table, std::int64_t key) {
  co_await session.compute();
  if (try_lock(session, table, key)) co_return;
  const std::int64_t index = find(row_id(table, key));
  if (closes_cycle(session, index)) {
    const auto waiting = session.waiting_for(WaitEvent::row_lock);
    co_await session.sleep(deadlock_timeout_);
    session.deadlocked = true;
    co_return;
  }
  Lock& lock = locks_[index];
  (lock.first_waiter != nullptr ? lock.last_waiter->next_waiter : lock.first_waiter) = &session;
  lock.last_waiter = &session;
  session.awaited_lock = index;
  while (session.awaited_lock >= 0) {
    {
      const auto waiting = session.waiting_for(WaitEvent::row_lock);
      co_await session.released.wait(session);
    }
    session.charge(session.costs().row_write);  // Following the update chain, and checking again.
    co_await session.compute();
  }
}

bool RowLocks::has_waiters(const Session& session) const {
  return std::ranges::any_of(
      session.locks, [this](std::int64_t index) { return locks_[index].first_waiter != nullptr; });
}

void RowLocks::release_all(Session& session) {
  for (const std::int64_t index : session.locks) {
    Lock& lock = locks_[index];
    if (Session* next = lock.first_waiter) {
      for (Session* each = next; each != nullptr; each = each->next_waiter)
        each->released.wake_all();
      lock.holder = next;
      lock.first_waiter = std::exchange(next->next_waiter, nullptr);
      next->awaited_lock = -1;
      next->locks.push_back(index);
    } else {
      table_.erase(lock.row, index);
      free_locks_.push_back(index);
    }
  }
  session.locks.clear();
}

}  // namespace pgwhatif::sim
