#include "postgres/wal_segments.hpp"

#include <algorithm>
#include <cmath>

#include "access/server_rules.hpp"

namespace pgwhatif::sim {

WalSegments::WalSegments(const PostgresOptions& options, LogFile& log, Lsn start, Bytes ready)
    : options_(options),
      log_(log),
      oldest_(segment_of(start)),
      end_(oldest_ + std::max<std::int64_t>(1, options.wal_recycle ? segment_of(ready.count) : 0)) {
  note_size();
}

std::int64_t WalSegments::checkpoint_segments() const { return sim::checkpoint_segments(options_); }

void WalSegments::note_size() {
  peak_size = std::max(peak_size, size());
  log_.set_footprint(size().count / kPageSize);
}

void WalSegments::skip_to(Lsn lsn) {
  end_ = std::max(end_, segment_of(lsn) + 1);
  note_size();
}

Task<> WalSegments::open(Backend& backend, Lsn lsn) {
  return segment_of(lsn) < end_ ? Task<>() : create(backend);
}

Task<> WalSegments::create(Backend& backend) {
  const auto waiting = backend.waiting_for(WaitEvent::wal_init);
  if (!options_.wal_init_zero) sparse_ = end_;
  ++end_;
  ++created;
  note_size();
  if (options_.wal_init_zero) co_await log_.zero_segment(backend);
  co_await log_.commit_metadata(backend);  // The durable rename.
}

void WalSegments::release(Lsn previous_redo, Lsn redo) {
  const auto distance = static_cast<double>(redo - previous_redo);
  distance_estimate_ = std::max(distance, 0.9 * distance_estimate_ + 0.1 * distance);
  const double expected = 1.1 * (1 + options_.checkpoint_completion_target) * distance_estimate_;
  const std::int64_t ahead =
      std::max(options_.min_wal_size.count, static_cast<std::int64_t>(expected));
  const std::int64_t wanted_end =
      segment_of(redo) + segment_of(std::min(ahead, options_.max_wal_size.count));

  Lsn needed = redo;
  for (const auto& holder : holders_) needed = std::min(needed, holder());
  const std::int64_t freed = std::max<std::int64_t>(0, segment_of(needed) - oldest_);
  oldest_ += freed;
  if (options_.wal_recycle) end_ += std::clamp<std::int64_t>(wanted_end - end_, 0, freed);
  note_size();
}

}  // namespace pgwhatif::sim
