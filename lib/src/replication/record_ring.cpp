#include "replication/record_ring.hpp"

#include <algorithm>

namespace pgwhatif::sim {

RecordRing::RecordRing(Wal& wal, std::int64_t capacity)
    : capacity_(capacity), start_(wal.inserted()) {
  wal.subscribe(*this);
}

void RecordRing::inserted(const WalRecord& record) {
  const Record kept{record.end, record.pages, record.kind == RecordKind::commit};
  if (count_ < capacity_) {
    records_.push_back(kept);
  } else {
    start_ = std::exchange(records_[count_ % capacity_], kept).end;
  }
  ++count_;
}

const RecordRing::Record& RecordRing::at(std::int64_t index) const {
  const std::int64_t place = index % std::ssize(records_);
  return records_[place < 0 ? place + std::ssize(records_) : place];
}

RecordRing::Cursor RecordRing::cursor_at(Lsn lsn) const {
  if (records_.empty()) return {0, lsn};
  if (lsn < start_) {
    const std::int64_t mean_bytes = (at(count_ - 1).end - start_) / std::ssize(records_);
    return {oldest() - (start_ - lsn) / mean_bytes, lsn};
  }
  std::int64_t index = oldest();
  while (index < count_ && at(index).end <= lsn) ++index;
  return {index, lsn};
}

std::optional<RecordRing::Record> RecordRing::read(Cursor& cursor, Lsn limit) const {
  if (cursor.index == count_) return std::nullopt;
  Record record = at(cursor.index);
  if (const std::int64_t gone = oldest() - cursor.index; gone > 0) {
    record.end = cursor.lsn + (start_ - cursor.lsn) / gone;
    record.lap = static_cast<std::int32_t>(divide_up(gone, std::ssize(records_)));
  }
  if (record.end > limit) return std::nullopt;
  cursor = {cursor.index + 1, record.end};
  return record;
}

}  // namespace pgwhatif::sim
