// The files in pg_wal: XLogFileInit, RemoveOldXlogFiles and XLOGfileslop of xlog.c.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernel/log_file.hpp"
#include "pgwhatif/options/postgres.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

class WalSegments {
 public:
  /// Writing starts at `start`, with files for `ready` bytes in place.
  WalSegments(const PostgresOptions& options, LogFile& log, Lsn start, Bytes ready);

  [[nodiscard]] std::int64_t segment_of(Lsn lsn) const {
    return lsn / options_.wal_segment_size.count;
  }
  /// How many segments after redo request a checkpoint.
  [[nodiscard]] std::int64_t checkpoint_segments() const;
  [[nodiscard]] Bytes size() const { return {(end_ - oldest_) * options_.wal_segment_size.count}; }

  /// Makes sure that the segment holding `lsn` exists. A new one stalls the caller.
  Task<> open(Backend& backend, Lsn lsn);
  /// Whether the file was made without zeros, so that each sync must also allocate blocks.
  [[nodiscard]] bool is_sparse(Lsn lsn) const { return segment_of(lsn) == sparse_; }

  /// The files up to `lsn` were written before the run, and are still kept.
  void skip_to(Lsn lsn);

  /// Keeps every segment from the position that `oldest_needed` returns.
  void retain(std::function<Lsn()> oldest_needed) { holders_.push_back(std::move(oldest_needed)); }
  /// At the end of a checkpoint: recycles or removes what nobody needs.
  void release(Lsn previous_redo, Lsn redo);

  std::int64_t created = 0;
  Bytes peak_size{};

 private:
  Task<> create(Backend& backend);
  void note_size();

  const PostgresOptions& options_;
  LogFile& log_;
  std::int64_t oldest_;
  std::int64_t end_;
  std::int64_t sparse_ = -1;
  double distance_estimate_ = 0;
  std::vector<std::function<Lsn()>> holders_;
};

}  // namespace pgwhatif::sim
