// When WAL was flushed, and which commits it held: what every follower measures itself against.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "core/fifo.hpp"
#include "postgres/host.hpp"

namespace pgwhatif::sim {

/// The end of one flush, with the totals up to it.
struct WalMark {
  Lsn lsn = 0;
  Time time{};
  std::int64_t commits = 0;
  std::int64_t rows = 0;  ///< Changed.
};

/// Recent marks are exact. Old ones are thinned out, so memory stays bounded however far one lags.
class WalHistory : WalListener {
 public:
  /// No commit may be under way.
  explicit WalHistory(Host& host);

  /// Sets the latch after every flush.
  void notify(Latch& latch) { followers_.push_back(&latch); }

  [[nodiscard]] const WalMark& first() const { return marks_.front(); }
  [[nodiscard]] const WalMark& latest() const { return marks_.back(); }
  /// The first mark at which `total` has reached `value`, or else the latest.
  [[nodiscard]] const WalMark& reaching(std::int64_t WalMark::* total, std::int64_t value) const;
  /// The last mark at or before `lsn`.
  [[nodiscard]] const WalMark& within(Lsn lsn) const;

  /// The time of the oldest commit that lies past the mark.
  [[nodiscard]] std::optional<Time> first_commit_after(const WalMark& mark) const;
  /// How long ago that was, or zero.
  [[nodiscard]] Duration staleness(const WalMark& mark) const;
  /// The commits past the mark that clients have been told of.
  [[nodiscard]] std::int64_t acknowledged_after(const WalMark& mark) const;
  [[nodiscard]] double mean_row_bytes() const;

 private:
  void inserted(const WalRecord& record) override;
  void flushed(Lsn end) override;
  void thin_out();

  Engine& engine_;
  std::vector<WalMark> marks_;
  std::vector<Latch*> followers_;
  Fifo<WalMark> unflushed_commits_;
  std::deque<Lsn> unacknowledged_;
  std::int64_t commits_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t row_bytes_ = 0;
};

/// WALRead: the pages that hold [from, to), through the page cache.
Task<> read_wal(Backend& backend, Wal& wal, Lsn from, Lsn to);

}  // namespace pgwhatif::sim
