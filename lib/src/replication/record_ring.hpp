#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "postgres/wal.hpp"

namespace pgwhatif::sim {

/// The latest WAL records, for replay. A reader that is further behind gets newer records of the
/// same workload in their place, spread evenly over the WAL that is gone, so memory stays bounded.
class RecordRing : WalListener {
 public:
  struct Record {
    Lsn end = 0;
    std::array<PageReference, 2> pages{};
    bool commit = false;
    std::int32_t lap = 0;  ///< Above zero, it stands in for a record this many rings earlier.
  };
  struct Cursor {
    std::int64_t index = 0;
    Lsn lsn = 0;
  };

  explicit RecordRing(Wal& wal, std::int64_t capacity = 1 << 19);

  /// `lsn` may lie before the ring's first record.
  [[nodiscard]] Cursor cursor_at(Lsn lsn) const;
  /// Steps over the next record, if it ends within `limit`.
  std::optional<Record> read(Cursor& cursor, Lsn limit) const;

 private:
  void inserted(const WalRecord& record) override;
  [[nodiscard]] std::int64_t oldest() const { return count_ - std::ssize(records_); }
  [[nodiscard]] const Record& at(std::int64_t index) const;

  std::int64_t capacity_;
  std::vector<Record> records_;
  std::int64_t count_ = 0;
  Lsn start_;  // Of the oldest record.
};

}  // namespace pgwhatif::sim
