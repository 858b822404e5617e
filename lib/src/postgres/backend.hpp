#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kernel/page_cache.hpp"
#include "postgres/wait_event.hpp"

namespace pgwhatif::sim {

/// A byte position in WAL.
using Lsn = std::int64_t;

/// What EXPLAIN (BUFFERS, WAL) counts.
struct Usage {
  std::int64_t buffer_hits = 0;
  std::int64_t buffer_reads = 0;
  std::int64_t buffers_dirtied = 0;
  std::int64_t wal_records = 0;
  std::int64_t wal_images = 0;
  std::int64_t wal_bytes = 0;
  std::int64_t temp_pages = 0;  ///< Written.

  Usage& operator+=(const Usage& other) {
    buffer_hits += other.buffer_hits;
    buffer_reads += other.buffer_reads;
    buffers_dirtied += other.buffers_dirtied;
    wal_records += other.wal_records;
    wal_images += other.wal_images;
    wal_bytes += other.wal_bytes;
    temp_pages += other.temp_pages;
    return *this;
  }
};

/// Any process of a PostgreSQL server.
class Backend : public UserThread {
 public:
  using UserThread::UserThread;

  Waiting waiting_for(WaitEvent event) { return {*this, static_cast<int>(event)}; }

  /// Zeroes the usage and the times.
  void reset_statistics() {
    usage = {};
    reset_times();
  }

  Usage usage;
  int number = -1;  ///< Of a session. Its records in WAL carry it in place of a transaction id.

  // After `flush_after` writes it asks the kernel to start writing them. Zero: never.
  std::int64_t flush_after = 0;
  IoCause flush_cause = IoCause::backend_write;
  std::vector<PageId> unflushed;
};

inline void add_times(Thread::Times& sum, const Thread::Times& more) {
  for (int state = 0; state < Thread::kStates; ++state) sum[state] += more[state];
}

/// The sum of the times whose wait events belong to `category`.
inline Duration time_in(const Thread::Times& times, std::string_view category) {
  Duration sum{};
  for (std::size_t event = 0; event < kWaitEvents.size(); ++event) {
    if (kWaitEvents[event].category == category) sum += times[event];
  }
  return sum;
}

}  // namespace pgwhatif::sim
