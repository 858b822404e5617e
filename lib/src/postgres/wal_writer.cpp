#include "postgres/wal_writer.hpp"

namespace pgwhatif::sim {

WalWriter::WalWriter(Cpu& cpu, const PostgresOptions& options, Wal& wal)
    : options_(options), wal_(wal), backend_(cpu) {}

void WalWriter::start() {
  backend_.start([this] { return run(backend_); });
}

void WalWriter::note_asynchronous_commit(Lsn lsn) {
  last_commit_ = lsn;
  if (enough_unflushed(lsn)) latch_.set();
}

Task<> WalWriter::run(Backend& self) {
  for (Time last_sync = self.now();;) {
    co_await latch_.wait_until(self.now() + options_.wal_writer_delay);
    Lsn target = wal_.inserted() / kPageSize * kPageSize;
    if (target <= wal_.flushed()) target = last_commit_;
    if (target <= wal_.flushed()) continue;
    const bool sync =
        self.now() - last_sync >= options_.wal_writer_delay || enough_unflushed(target);
    if (sync) last_sync = self.now();
    co_await wal_.write(self, target, sync);
    co_await self.compute();
  }
}

}  // namespace pgwhatif::sim
