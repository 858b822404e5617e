#include "replication/replay.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "replication/wal_history.hpp"

namespace pgwhatif::sim {
namespace {
constexpr std::int64_t kLookAheadBytes = kibibytes(512).count;  // wal_decode_buffer_size
}

Replayer::Replayer(Host& host, const RecordRing& records, Lsn start)
    : host_(host),
      records_(records),
      next_(records.cursor_at(start)),
      ahead_(next_),
      position_(start),
      offered_(start),
      startup_(host.machine().cpu()) {
  startup_.start([this] { return run(startup_); });
}

void Replayer::offer(Lsn end) {
  offered_ = end;
  latch_.set();
}

Task<> Replayer::run(Backend& self) {
  const bool prefetches = host_.setup().postgres.recovery_prefetch != RecoveryPrefetch::off;
  while (true) {
    const Lsn limit = offered_;
    while (const std::optional<RecordRing::Record> record = records_.read(next_, limit)) {
      co_await read_log(self, record->end);
      if (prefetches) co_await look_ahead(self);
      self.charge(self.costs().replay_record);
      for (const PageReference& reference : record->pages) {
        if (reference.page != 0) co_await apply(self, in_lap(reference, record->lap));
      }
      const bool reports = record->commit && reports_commits;
      if (reports) co_await self.compute();
      co_await self.compute_if_due();
      position_ = std::max(position_, record->end);
      if (reports) on_progress();
    }
    co_await self.compute();
    position_ = limit;
    if (!caught_up()) continue;
    on_progress();
    const auto waiting = self.waiting_for(WaitEvent::idle);
    while (caught_up()) co_await latch_.wait();
  }
}

Task<> Replayer::read_log(Backend& self, Lsn end) {
  const Lsn local_end = host_.wal().flushed() - (offered_ - end);
  if (local_end <= read_) return {};
  const Lsn from = std::max(read_, local_end - (end - position_));
  read_ = divide_up(local_end, kPageSize) * kPageSize;
  return read_wal(self, host_.wal(), from, local_end);
}

Task<> Replayer::look_ahead(Backend& self) {
  while (!prefetches_.empty() && prefetches_.front() < next_.index) prefetches_.pop();
  if (ahead_.index < next_.index) ahead_ = next_;
  while (prefetches_.size() < host_.setup().postgres.maintenance_io_concurrency) {
    const std::optional<RecordRing::Record> record =
        records_.read(ahead_, std::min(offered_, next_.lsn + kLookAheadBytes));
    if (!record) break;
    for (const PageReference& reference : record->pages) {
      if (reference.page == 0 || std::ranges::count(recent_, reference.page) > 0) continue;
      std::shift_right(recent_.begin(), recent_.end(), 1);
      recent_.front() = reference.page;
      const PageId page = local_page(reference.page);
      if (reference.replaced || host_.pool().find(page) != nullptr) continue;
      prefetches_.push(ahead_.index);
      const auto waiting = self.waiting_for(WaitEvent::data_prefetch);
      co_await host_.machine().cache().advise(self, page, 1);
    }
  }
}

Task<> Replayer::apply(Backend& self, PageReference reference) {
  BufferPool& pool = host_.pool();
  const PageRequest request{local_page(reference.page)};
  Buffer* buffer = nullptr;
  if (reference.replaced) {
    buffer = co_await pool.overwrite(self, request.page);
    self.charge(self.costs().page_read);
  } else {
    buffer = co_await pool.read(self, request);
  }
  BufferPool::mark_dirty(self, *buffer);
  buffer->lsn = host_.wal().flushed();
  buffer->unpin();
}

/// This host's tables do not grow, so pages that the other has added go to files of their own.
PageId Replayer::local_page(PageId page) {
  const Fork& fork = host_.pool().fork_of(page);
  if (!fork.summary || block_of(page) < fork.pages()) return page;
  const auto [entry, fresh] = growth_.try_emplace(fork.file);
  if (fresh) entry->second = host_.pool().add_fork({}).file;
  return page_id(entry->second, block_of(page));
}

/// Between checkpoints each image is of another page, so a record that is used again moves on.
PageReference Replayer::in_lap(PageReference reference, std::int64_t lap) {
  if (lap == 0 || !reference.replaced) return reference;
  const Fork& fork = host_.pool().fork_of(reference.page);
  const std::int64_t block = block_of(reference.page);
  if (!fork.summary || block >= fork.pages()) return reference;
  const double turn = std::fmod(static_cast<double>(lap) * std::numbers::phi, 1.0);
  const auto shift = static_cast<std::int64_t>(turn * static_cast<double>(fork.pages()));
  return {fork.page((block + shift) % fork.pages()), true};
}

}  // namespace pgwhatif::sim
