// Which of a fork's pages VACUUM must read: heap_vac_scan_next_block over the visibility map.
// Left out: version 18's eager scanning of all-visible pages.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "postgres/buffer_pool.hpp"

namespace pgwhatif::sim {

struct BlockRange {
  std::int64_t first = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - first; }
};

class VisibilityScan {
 public:
  /// Settled runs are skipped when they have at least `shortest_skip` pages, and never at
  /// kMaxBlocks. An `aggressive` scan also needs the unfrozen pages. It must be run to its end.
  VisibilityScan(const BufferPool& pool, Fork& fork, BlockRange blocks, std::int64_t shortest_skip,
                 bool aggressive, Random random);

  std::optional<PageRequest> operator()();

 private:
  void open_extent(std::int64_t block);
  void close_extents_before(std::int64_t block);
  std::int64_t find_needed();

  const BufferPool& pool_;
  Fork& fork_;
  std::int64_t shortest_skip_;
  Wear least_wear_;
  Random random_;
  std::int64_t end_;
  std::int64_t next_;
  std::int64_t needed_ = -1;
  std::deque<BlockRange> open_;
};

}  // namespace pgwhatif::sim
