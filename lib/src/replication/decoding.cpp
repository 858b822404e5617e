#include "replication/decoding.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

constexpr std::int64_t kChunkBytes = std::int64_t{256} * 1024;
constexpr std::int64_t kChangeOverheadBytes = 128;  // ReorderBufferChange and the row's headers.
constexpr std::int64_t kChangesPerRestore = 4096;
constexpr std::int64_t kSpillFilePages = 2048;

std::int64_t total_bytes(const std::vector<DecodeChunk>& chunks) {
  std::int64_t bytes = 0;
  for (const DecodeChunk& chunk : chunks) bytes += chunk.wal_bytes;
  return bytes;
}

/// Returns where the skipped WAL starts.
Lsn skip_over(Wal& wal, std::int64_t bytes) {
  const Lsn start = wal.inserted();
  if (bytes > 0) wal.skip(bytes);
  return start;
}

}  // namespace

DecodePlanner::DecodePlanner(Host& host)
    : engine_(host.machine().cpu().engine()),
      work_memory_(host.setup().postgres.logical_decoding_work_mem.count),
      position_(host.wal().inserted()) {
  host.wal().subscribe(*this);
}

void DecodePlanner::inserted(const WalRecord& record) {
  if (open_.records++ == 0) open_.written = engine_.now();
  open_.wal_bytes += record.end - std::exchange(position_, record.end);
  if (record.kind != RecordKind::other) {
    if (record.session >= std::ssize(by_session_)) by_session_.resize(record.session + 1);
    Transaction& transaction = by_session_[record.session];
    if (record.kind == RecordKind::row_change) {
      const std::int64_t bytes = record.rows * (kChangeOverheadBytes + record.row_bytes);
      transaction.changes += record.rows;
      transaction.buffered_changes += record.rows;
      transaction.buffered_bytes += bytes;
      buffered_bytes_ += bytes;
      if (buffered_bytes_ >= work_memory_) spill_largest();
    } else {
      if (record.kind == RecordKind::commit) {
        ++open_.commits;
        open_.changes_sent += transaction.changes;
      }
      open_.bytes_restored += transaction.spilled_bytes;
      buffered_bytes_ -= std::exchange(transaction, {}).buffered_bytes;
    }
  }
  if (open_.wal_bytes >= kChunkBytes) close_chunk();
}

void DecodePlanner::spill_largest() {
  Transaction& largest = *std::max_element(by_session_.begin(), by_session_.end(),
                                           [](const Transaction& left, const Transaction& right) {
                                             return left.buffered_bytes < right.buffered_bytes;
                                           });
  open_.changes_spilled += std::exchange(largest.buffered_changes, 0);
  open_.bytes_spilled += largest.buffered_bytes;
  largest.spilled_bytes += largest.buffered_bytes;
  buffered_bytes_ -= std::exchange(largest.buffered_bytes, 0);
}

void DecodePlanner::close_chunk() {
  if (open_.records > 0) chunks.push(std::exchange(open_, {}));
}

void DecodePlanner::flushed(Lsn /*end*/) {
  // A decoder that keeps up sees every flush. One that lags gets whole chunks.
  if (chunks.size() < 16) close_chunk();
  if (on_flush != nullptr) on_flush->set();
}

Decoder::Decoder(Host& host, const DecodeOptions& options, std::vector<DecodeChunk> backlog)
    : host_(host),
      options_(options),
      backlog_(std::move(backlog)),
      backlog_bytes_(total_bytes(backlog_)),
      start_(skip_over(host.wal(), backlog_bytes_)),
      position_(start_),
      planner_(host),
      spill_file_(
          host.machine().cache().create({&host.machine().data_device(), 0, kSpillFilePages})),
      working_on_(host.machine().cpu().engine().now()),
      sender_(host.machine().cpu()) {
  planner_.on_flush = &latch_;
  host.wal().segments().retain([this] { return position_; });
  sender_.read_cause = IoCause::wal_read;
  sender_.start([this] { return run(sender_); });
}

Task<> Decoder::run(Backend& self) {
  for (const DecodeChunk& chunk : backlog_) co_await decode(self, chunk);
  co_await self.compute();
  drained_ = true;
  if (!backlog_.empty()) self.engine().pause();
  Fifo<DecodeChunk>& chunks = planner_.chunks;
  while (true) {
    idle_ = chunks.empty() || position_ + chunks.front().wal_bytes > host_.wal().flushed();
    if (idle_) {
      const auto waiting = self.waiting_for(WaitEvent::idle);
      co_await latch_.wait();
    } else {
      working_on_ = chunks.front().written;
      co_await decode(self, chunks.pop());
      co_await self.compute();
    }
  }
}

Task<> Decoder::decode(Backend& self, DecodeChunk chunk) {
  const std::int64_t first = divide_up(position_, kPageSize);
  const std::int64_t pages = divide_up(position_ + chunk.wal_bytes, kPageSize) - first;
  const Duration record_cost = chunk.records * self.costs().decode_record;
  if (pages == 0) self.charge(record_cost);
  for (std::int64_t page = first; page < first + pages; ++page) {
    {
      const auto waiting = self.waiting_for(WaitEvent::wal_read);
      co_await host_.wal().log().read(self, page);
    }
    self.charge(self.costs().decode_page + record_cost / pages);
    co_await self.compute_if_due();
  }
  if (chunk.bytes_spilled > 0) co_await spill(self, chunk);
  co_await send(self, chunk);
  position_ += chunk.wal_bytes;
}

Task<> Decoder::spill(Backend& self, const DecodeChunk& chunk) {
  PageCache& cache = host_.machine().cache();
  const std::int64_t first = divide_up(spill_written_, kPageSize);
  spill_written_ += chunk.bytes_spilled;
  const std::int64_t end = cache.file(spill_file_).pages = divide_up(spill_written_, kPageSize);
  // Each change is written by a system call of its own, and read back by another.
  self.charge(2 * chunk.changes_spilled * self.costs().decode_record);
  const auto waiting = self.waiting_for(WaitEvent::spill_write);
  for (std::int64_t block = first; block < end; ++block) {
    self.charge(self.costs().page_write);
    co_await cache.write(self, page_id(spill_file_, block % kMaxBlocks));
    co_await self.compute_if_due();
  }
}

Task<> Decoder::send(Backend& self, const DecodeChunk& chunk) {
  PageCache& cache = host_.machine().cache();
  const std::int64_t first_block = spill_read_ / kPageSize;
  const std::int64_t blocks = (spill_read_ += chunk.bytes_restored) / kPageSize - first_block;
  self.charge(2 * chunk.commits * self.costs().decode_change);  // BEGIN and COMMIT messages.
  const std::int64_t parts = divide_up(chunk.changes_sent, kChangesPerRestore);
  for (std::int64_t part = 0; part < parts; ++part) {
    for (std::int64_t block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
      const auto waiting = self.waiting_for(WaitEvent::spill_read);
      co_await cache.read(self, page_id(spill_file_, (first_block + block) % kMaxBlocks), 1);
      self.charge(self.costs().page_read);
    }
    const std::int64_t changes =
        std::min(kChangesPerRestore, chunk.changes_sent - part * kChangesPerRestore);
    self.charge(changes * self.costs().decode_change);
    co_await self.compute_if_due();
    if (options_.consumer_rows_per_second <= 0) continue;
    // The socket holds one part, so decoding overlaps the consumer's work on the last one.
    const auto waiting = self.waiting_for(WaitEvent::consumer);
    co_await self.sleep_until(consumer_free_);
    consumer_free_ =
        self.now() + from_seconds(static_cast<double>(changes) / options_.consumer_rows_per_second);
  }
  // The files go when the transaction has been sent, and what is still dirty is never written.
  for (std::int64_t block = first_block; block < first_block + blocks; ++block) {
    cache.writeback().discard(page_id(spill_file_, block % kMaxBlocks));
  }
}

}  // namespace pgwhatif::sim
