// WalWriterMain and XLogBackgroundFlush, which make asynchronous commits durable.
#pragma once

#include "engine/waiting.hpp"
#include "postgres/backend.hpp"
#include "postgres/wal.hpp"

namespace pgwhatif::sim {

class WalWriter {
 public:
  WalWriter(Cpu& cpu, const PostgresOptions& options, Wal& wal);

  void start();
  /// XLogSetAsyncXactLSN.
  void note_asynchronous_commit(Lsn lsn);

 private:
  Task<> run(Backend& self);
  [[nodiscard]] bool enough_unflushed(Lsn lsn) const {
    return lsn - wal_.flushed() >= options_.wal_writer_flush_after.count;
  }

  const PostgresOptions& options_;
  Wal& wal_;
  Lsn last_commit_ = 0;
  Backend backend_;
  Latch latch_{backend_};
};

}  // namespace pgwhatif::sim
