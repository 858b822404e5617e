// WAL-G's wal-push with its background uploads, CheckArchiveTimeout of checkpointer.c, and a
// replica that polls the archive. Left out: failed uploads, and starting a process for each
// segment.
#pragma once

#include <cstdint>
#include <deque>

#include "core/histogram.hpp"
#include "replication/object_store.hpp"
#include "replication/wal_history.hpp"

namespace pgwhatif::sim {

struct ArchiveStatistics {
  std::int64_t segments = 0;
  std::int64_t bytes = 0;  ///< Before compression.
  std::int64_t peak_backlog_bytes = 0;
  Histogram recovery_point;
  Histogram replica_lag;
};

class Archiver : WalListener {
 public:
  Archiver(Host& host, const WalHistory& history, ObjectStore& store);

  /// A restore can reach this far: every segment up to it is in the store.
  [[nodiscard]] const WalMark& archived() const { return end_of(archived_); }
  [[nodiscard]] std::int64_t backlog_bytes() const {
    return (std::ssize(segments_) - archived_) * segment_bytes_;
  }

  ArchiveStatistics statistics;

 private:
  struct Segment {
    WalMark end;
    std::int64_t bytes;  // Without the zeros after a switch, which compress to nothing.
    bool uploaded = false;
  };

  void flushed(Lsn end) override;
  [[nodiscard]] const WalMark& end_of(std::int64_t segments) const {
    return segments == 0 ? history_.first() : segments_[segments - 1].end;
  }
  Task<> upload(Backend& self);
  Task<> switch_segments(Backend& self);
  Task<> follow(Process& self);
  Task<> sample(Process& self);

  Host& host_;
  const WalHistory& history_;
  ObjectStore& store_;
  std::int64_t segment_bytes_;
  std::deque<Segment> segments_;
  std::int64_t claimed_ = 0;
  std::int64_t archived_ = 0;
  std::int64_t replayed_ = 0;
  Lsn switched_at_ = 0;
  Semaphore ready_{0};
  std::deque<Backend> uploaders_;
  Backend switcher_;
  Process replica_;
  Process sampler_;
};

}  // namespace pgwhatif::sim
