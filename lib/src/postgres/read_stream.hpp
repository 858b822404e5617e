// Reading many pages with look-ahead, as read_stream.c does under each io_method. Before version
// 18 (17 for scans) it reads one page at a time and leaves the rest to the kernel's readahead,
// but a bitmap scan then advises the kernel of its next pages.
#pragma once

#include <boost/circular_buffer.hpp>
#include <functional>
#include <optional>

#include "postgres/storage_context.hpp"

namespace pgwhatif::sim {

/// GetAccessStrategy(BAS_BULKREAD), if a sequential scan of so many pages takes one.
std::optional<BufferRing> ring_for_scan(const StorageContext& context, std::int64_t pages);

class ReadStream {
 public:
  enum class Purpose : std::uint8_t { scan, bitmap, maintenance, one_by_one };
  /// Gives the pages in order, then nothing.
  using Source = std::function<std::optional<PageRequest>()>;

  /// `pins_held` by the same process leave this stream fewer.
  ReadStream(const StorageContext& context, Purpose purpose, BufferRing* ring, Source source,
             std::int64_t pins_held = 0);

  /// The pins that it holds when it has looked ahead as far as it may.
  [[nodiscard]] std::int64_t pins() const { return exhausted_ ? std::ssize(queue_) : distance_; }
  /// From now on it takes any buffer.
  void drop_ring() { ring_ = nullptr; }

  /// The next page, pinned, or null at the end.
  Task<Buffer*> next(Backend& backend);
  /// Lets go of the pages that it has read ahead.
  Task<> abandon(Backend& backend);

 private:
  struct Entry {
    Buffer* buffer = nullptr;
    int read_pages = 0;  // On the first page of a read that has been started.
  };

  Task<> look_ahead(Backend& backend);
  Task<> start_pending(Backend& backend);

  const StorageContext& context_;
  BufferRing* ring_;
  Source source_;
  IoMethod method_;
  bool advises_;
  int combine_limit_ = 1;
  int max_reads_ = 1;
  int max_distance_ = 1;
  int distance_ = 1;
  int reads_ = 0;
  bool exhausted_ = false;
  IoRequest pending_{};  // The last entries of the queue, claimed but not yet started.
  PageId sequential_end_ = 0;
  PageId advise_until_ = 0;
  boost::circular_buffer<Entry> queue_;
};

}  // namespace pgwhatif::sim
