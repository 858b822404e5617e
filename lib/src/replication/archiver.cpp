#include "replication/archiver.hpp"

#include <algorithm>

#include "replication/restore.hpp"

namespace pgwhatif::sim {
namespace {

constexpr Duration kRetrieveInterval = 5s;  // wal_retrieve_retry_interval
constexpr Duration kSampleInterval = 100ms;
constexpr std::int64_t kReadBytes = kibibytes(128).count;

}  // namespace

Archiver::Archiver(Host& host, const WalHistory& history, ObjectStore& store)
    : host_(host),
      history_(history),
      store_(store),
      segment_bytes_(host.setup().postgres.wal_segment_size.count),
      switcher_(host.machine().cpu()),
      replica_(switcher_.engine()),
      sampler_(switcher_.engine()) {
  host.wal().subscribe(*this);
  host.wal().segments().retain([this] { return archived().lsn; });
  for (int number = 0; number < store.options().upload_concurrency; ++number) {
    Backend& uploader = uploaders_.emplace_back(host.machine().cpu());
    uploader.start([this, &uploader] { return upload(uploader); });
  }
  if (host.setup().postgres.archive_timeout > Duration{}) {
    switcher_.start([this] { return switch_segments(switcher_); });
  }
  replica_.start([this] { return follow(replica_); });
  sampler_.start([this] { return sample(sampler_); });
}

// A flush never passes the end of a segment, so each segment ends at a mark.
void Archiver::flushed(Lsn end) {
  if (end % segment_bytes_ != 0 || end <= end_of(std::ssize(segments_)).lsn) return;
  const bool switched = switched_at_ > end - segment_bytes_ && switched_at_ < end;
  segments_.push_back(
      {history_.latest(), switched ? switched_at_ % segment_bytes_ : segment_bytes_});
  statistics.peak_backlog_bytes = std::max(statistics.peak_backlog_bytes, backlog_bytes());
  ready_.release();
}

Task<> Archiver::upload(Backend& self) {
  while (true) {
    co_await ready_.acquire(self);
    Segment& segment = segments_[claimed_++];
    for (Lsn from = segment.end.lsn - segment_bytes_; from < segment.end.lsn; from += kReadBytes) {
      store_.charge_compression(self, segment.bytes * kReadBytes / segment_bytes_);
      co_await read_wal(self, host_.wal(), from, from + kReadBytes);
    }
    co_await self.compute();
    co_await self.sleep(store_.upload_time(self.now(), segment.bytes));
    segment.uploaded = true;
    ++statistics.segments;
    statistics.bytes += segment.bytes;
    while (archived_ < claimed_ && segments_[archived_].uploaded) ++archived_;
  }
}

Task<> Archiver::switch_segments(Backend& self) {
  Wal& wal = host_.wal();
  const Duration timeout = host_.setup().postgres.archive_timeout;
  for (Time due = self.now() + timeout;;) {
    co_await self.sleep_until(due);
    due = end_of(std::ssize(segments_)).time + timeout;
    if (due > self.now()) continue;
    due = self.now() + timeout;
    if (wal.inserted() % segment_bytes_ == 0) continue;
    switched_at_ = wal.inserted();
    co_await wal.flush(self, wal.switch_segment());
  }
}

// Once the first segment has been fetched, wal-fetch's prefetching hides the rest behind replay.
Task<> Archiver::follow(Process& self) {
  while (true) {
    co_await self.sleep(kRetrieveInterval);
    if (replayed_ < archived_) co_await self.sleep(store_.request_time(segments_[replayed_].bytes));
    for (; replayed_ < archived_; ++replayed_) {
      const auto bytes = static_cast<double>(segments_[replayed_].bytes);
      co_await self.sleep(replay_time(host_, store_.options(), bytes));
    }
  }
}

Task<> Archiver::sample(Process& self) {
  while (!switcher_.cancelled()) {
    co_await self.sleep(kSampleInterval);
    statistics.recovery_point.record(history_.staleness(archived()));
    statistics.replica_lag.record(history_.staleness(end_of(replayed_)));
  }
}

}  // namespace pgwhatif::sim
