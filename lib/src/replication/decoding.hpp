// Logical decoding: a walsender that reads WAL through the page cache, gathers each transaction's
// changes (reorderbuffer.c), spills the largest when memory runs out, and sends them at commit.
// Left out: streaming of transactions in progress, TOAST, and row filters.
#pragma once

#include <cstdint>
#include <vector>

#include "core/fifo.hpp"
#include "pgwhatif/options/maintenance.hpp"
#include "postgres/host.hpp"

namespace pgwhatif::sim {

/// The work that decoding a stretch of WAL will take.
struct DecodeChunk {
  std::int64_t wal_bytes = 0;
  std::int64_t records = 0;
  std::int64_t commits = 0;
  std::int64_t changes_sent = 0;
  std::int64_t changes_spilled = 0;
  std::int64_t bytes_spilled = 0;
  std::int64_t bytes_restored = 0;
  Time written{};
};

/// Follows the reorder buffer as WAL is inserted, so that a lagging slot keeps sums, not records.
class DecodePlanner : WalListener {
 public:
  explicit DecodePlanner(Host& host);

  /// Ends the chunk being gathered.
  void close_chunk();

  Fifo<DecodeChunk> chunks;
  Latch* on_flush = nullptr;

 private:
  struct Transaction {
    std::int64_t changes = 0;
    std::int64_t buffered_changes = 0;
    std::int64_t buffered_bytes = 0;
    std::int64_t spilled_bytes = 0;
  };

  void inserted(const WalRecord& record) override;
  void flushed(Lsn end) override;
  void spill_largest();

  Engine& engine_;
  std::int64_t work_memory_;
  Lsn position_;
  DecodeChunk open_;
  std::vector<Transaction> by_session_;
  std::int64_t buffered_bytes_ = 0;
};

class Decoder {
 public:
  /// `backlog` is WAL from before the host's last restart. The engine pauses when it is drained.
  Decoder(Host& host, const DecodeOptions& options, std::vector<DecodeChunk> backlog);

  [[nodiscard]] bool drained() const { return drained_; }
  [[nodiscard]] std::int64_t backlog_bytes() const { return backlog_bytes_; }
  [[nodiscard]] std::int64_t decoded_bytes() const { return position_ - start_; }
  [[nodiscard]] std::int64_t spilled_bytes() const { return spill_written_; }
  [[nodiscard]] std::int64_t lag_bytes() const { return host_.wal().flushed() - position_; }
  /// The age of the oldest flushed WAL that has not been sent.
  [[nodiscard]] Duration lag() const { return idle_ ? Duration{} : sender_.now() - working_on_; }
  Backend& backend() { return sender_; }

 private:
  Task<> run(Backend& self);
  Task<> decode(Backend& self, DecodeChunk chunk);
  Task<> spill(Backend& self, const DecodeChunk& chunk);
  Task<> send(Backend& self, const DecodeChunk& chunk);

  Host& host_;
  DecodeOptions options_;
  std::vector<DecodeChunk> backlog_;
  std::int64_t backlog_bytes_;
  Lsn start_;
  Lsn position_;
  DecodePlanner planner_;
  FileId spill_file_;
  std::int64_t spill_written_ = 0;
  std::int64_t spill_read_ = 0;
  Time consumer_free_{};
  Time working_on_;
  bool idle_ = false;
  bool drained_ = false;
  Backend sender_;
  Latch latch_{sender_};
};

}  // namespace pgwhatif::sim
