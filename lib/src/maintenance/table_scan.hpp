// A sequential scan, which several processes may share in chunks as a parallel one does.
#pragma once

#include <algorithm>
#include <bit>

#include "maintenance/new_relation.hpp"
#include "postgres/read_stream.hpp"

namespace pgwhatif::sim {

struct SharedScan {
  SharedScan(const Job& job, ScanSource of)
      : source(std::move(of)),
        pages_at_full_size(source.blocks.size() * job.setup.parts),
        chunk(std::min<std::int64_t>(8192, std::bit_ceil<std::uint64_t>(std::max<std::int64_t>(
                                               1, pages_at_full_size / 2048)))),
        next(source.blocks.first) {}

  ScanSource source;
  std::int64_t pages_at_full_size;
  std::int64_t chunk;
  std::int64_t next;
};

/// One process's part of it.
class Scanner {
 public:
  Scanner(Job& job, SharedScan& scan)
      : job_(job),
        scan_(scan),
        ring_(ring_for_scan(job.context, scan.pages_at_full_size)),
        stream_(job.context, ReadStream::Purpose::scan, ring_ ? &*ring_ : nullptr,
                [this] { return next_request(); }) {}
  Scanner(const Scanner&) = delete;

  /// Reads a page, and says if there was one.
  Task<bool> read_page(Backend& self) {
    Buffer* page = co_await stream_.next(self);
    if (page == nullptr) co_return false;
    scan_.source.visit(self, *page);
    page->unpin();
    ++job_.pages_scanned;
    co_await job_.context.wal.make_room(self);
    co_await self.compute_if_due();
    co_return true;
  }

 private:
  std::optional<PageRequest> next_request() {
    if (chunk_.size() == 0) {
      chunk_ = {scan_.next, std::min(scan_.next + scan_.chunk, scan_.source.blocks.end)};
      scan_.next = chunk_.end;
    }
    if (chunk_.size() == 0) return std::nullopt;
    return PageRequest{scan_.source.fork->page(chunk_.first++)};
  }

  Job& job_;
  SharedScan& scan_;
  BlockRange chunk_{};
  std::optional<BufferRing> ring_;
  ReadStream stream_;
};

}  // namespace pgwhatif::sim
