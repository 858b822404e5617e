// Transactions in progress, the snapshot horizon that they hold, and RecordTransactionCommit.
// Positions in WAL stand in for transaction ids. Left out: pg_xact and the ProcArray lock.
#pragma once

#include <boost/intrusive/list.hpp>
#include <functional>
#include <vector>

#include "pgwhatif/options/postgres.hpp"
#include "postgres/row_locks.hpp"
#include "postgres/session.hpp"
#include "postgres/wal.hpp"
#include "postgres/wal_writer.hpp"

namespace pgwhatif::sim {

class Transactions {
 public:
  Transactions(const PostgresOptions& options, Wal& wal, WalWriter& wal_writer);

  RowLocks& row_locks() { return row_locks_; }
  /// Transactions that have written and committed.
  [[nodiscard]] std::int64_t committed() const { return committed_; }

  void begin(Session& session);
  Task<> commit(Session& session);
  void abort(Session& session);

  /// Row versions that died at or before this position are visible to nobody.
  [[nodiscard]] Lsn horizon() const;
  /// Keeps the horizon at or before the position that `oldest_needed` returns.
  void hold_horizon(std::function<Lsn()> oldest_needed) {
    holders_.push_back(std::move(oldest_needed));
  }

  /// If set, awaited after a commit's local flush and before its locks are released.
  std::function<Task<>(Session&, Lsn)> commit_wait;
  /// If set, told of each commit as the client learns of it.
  std::function<void(Lsn)> on_acknowledged;

 private:
  Task<> record_commit(Session& session);
  void end(Session& session);

  const PostgresOptions& options_;
  Wal& wal_;
  WalWriter& wal_writer_;
  RowLocks row_locks_;
  boost::intrusive::list<Session> active_;  // Oldest first.
  std::vector<std::function<Lsn()>> holders_;
  std::int64_t committed_ = 0;
};

}  // namespace pgwhatif::sim
