// The startup process: PerformWalRecovery of xlogrecovery.c, and the look-ahead of
// xlogprefetcher.c. Left out: conflicts with queries, and what the records do to the rows.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>

#include "core/fifo.hpp"
#include "postgres/host.hpp"
#include "replication/record_ring.hpp"

namespace pgwhatif::sim {

/// Applies another host's records to this host's pages. Positions are the other host's.
class Replayer {
 public:
  Replayer(Host& host, const RecordRing& records, Lsn start);

  /// WAL up to `end` is now at the end of this host's own log.
  void offer(Lsn end);
  [[nodiscard]] Lsn position() const { return position_; }
  [[nodiscard]] bool caught_up() const { return position_ == offered_; }
  Backend& backend() { return startup_; }

  /// Called on catching up, and after each commit if `reports_commits`.
  std::function<void()> on_progress = [] {};
  bool reports_commits = false;

 private:
  Task<> run(Backend& self);
  Task<> read_log(Backend& self, Lsn end);
  Task<> look_ahead(Backend& self);
  Task<> apply(Backend& self, PageReference reference);
  PageId local_page(PageId page);
  PageReference in_lap(PageReference reference, std::int64_t lap);

  Host& host_;
  const RecordRing& records_;
  RecordRing::Cursor next_;
  RecordRing::Cursor ahead_;
  Lsn position_;
  Lsn offered_;
  Lsn read_ = 0;                    // In this host's log.
  Fifo<std::int64_t> prefetches_;   // The records whose pages are on their way.
  std::array<PageId, 4> recent_{};  // Pages that look-ahead has just seen.
  std::map<FileId, FileId> growth_;
  Backend startup_;
  Latch latch_{startup_};
};

}  // namespace pgwhatif::sim
