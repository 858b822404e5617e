// A feed into ClickHouse: a reader on the primary, logical or physical, and batches that close by
// time or size. ClickHouse is a sink with a rate. Left out: the first snapshot, and schema changes.
#pragma once

#include <cstdint>
#include <optional>

#include "core/fifo.hpp"
#include "core/histogram.hpp"
#include "pgwhatif/options/replication.hpp"
#include "replication/decoding.hpp"
#include "replication/wal_history.hpp"

namespace pgwhatif::sim {

struct CaptureStatistics {
  Histogram freshness;
  std::int64_t rows = 0;
  Duration time{};  ///< That the batches of those rows stand for.
  std::int64_t peak_retained_bytes = 0;
};

class ChangeCapture {
 public:
  struct Settings {
    Duration interval;
    std::int64_t batch_rows;
    double rows_per_second;
  };
  /// As given, or else the tool's own.
  static Settings settings_of(const ChangeCaptureOptions& options);

  ChangeCapture(Host& host, WalHistory& history, const ChangeCaptureOptions& options);

  [[nodiscard]] std::int64_t backlog_rows() const {
    return history_.latest().rows - delivered_.rows;
  }
  /// Its one process on the primary.
  Backend& backend() { return decoder_ ? decoder_->backend() : sender_; }

  CaptureStatistics statistics;

 private:
  struct Batch {
    WalMark end;
    Duration time;  // To gather or to load it, whichever took longer.
    Time visible;
  };

  Task<> send_physical(Backend& self);
  Task<> make_batches(Process& self);
  void deliver(Time now);
  [[nodiscard]] const WalMark& received() const;

  Host& host_;
  const WalHistory& history_;
  Settings settings_;
  Duration overhead_;
  std::optional<Decoder> decoder_;
  Lsn sent_;
  WalMark delivered_;
  Fifo<Batch> loading_;
  Backend sender_;
  Latch latch_{sender_};
  Process batcher_;
};

}  // namespace pgwhatif::sim
