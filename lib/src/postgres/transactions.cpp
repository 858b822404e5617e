#include "postgres/transactions.hpp"

#include <algorithm>
#include <cassert>

#include "access/wal_sizes.hpp"

namespace pgwhatif::sim {

Transactions::Transactions(const PostgresOptions& options, Wal& wal, WalWriter& wal_writer)
    : options_(options), wal_(wal), wal_writer_(wal_writer), row_locks_(options.deadlock_timeout) {
  // MinimumActiveBackends
  wal.siblings_of = [this](const Backend& flusher) {
    return static_cast<int>(std::ranges::count_if(active_, [&](const Session& other) {
      return &other != &flusher && other.wrote && other.awaited_lock < 0;
    }));
  };
}

void Transactions::begin(Session& session) {
  session.in_transaction = true;
  session.wrote = session.wrote_wal = false;
  session.began_at = wal_.inserted();
  active_.push_back(session);
  session.oldest_seen = active_.front().began_at;
}

Lsn Transactions::horizon() const {
  Lsn horizon = active_.empty() ? wal_.inserted() : active_.front().oldest_seen;
  for (const auto& holder : holders_) horizon = std::min(horizon, holder());
  return horizon;
}

Task<> Transactions::commit(Session& session) {
  if (session.wrote) return record_commit(session);
  end(session);
  return {};
}

Task<> Transactions::record_commit(Session& session) {
  session.charge(session.costs().commit);
  co_await session.compute();
  const Lsn lsn =
      wal_.insert(session, {.kind = RecordKind::commit, .bytes = wal_size::kTransactionEnd});
  if (options_.synchronous_commit == SynchronousCommit::off || !session.wrote_wal) {
    wal_writer_.note_asynchronous_commit(lsn);
    co_await wal_.make_room(session);
  } else {
    co_await wal_.flush(session, lsn);
    if (commit_wait) co_await commit_wait(session, lsn);
  }
  // Whoever waits for its rows also waits for it to get back on a core.
  if (row_locks_.has_waiters(session)) co_await session.compute();
  ++committed_;
  if (on_acknowledged) on_acknowledged(lsn);
  end(session);
}

void Transactions::abort(Session& session) {
  if (session.wrote)
    wal_.insert(session, {.kind = RecordKind::abort, .bytes = wal_size::kTransactionEnd});
  end(session);
}

void Transactions::end(Session& session) {
  assert(session.in_transaction && session.awaited_lock < 0);
  session.in_transaction = false;
  active_.erase(active_.iterator_to(session));
  row_locks_.release_all(session);
}

}  // namespace pgwhatif::sim
