// Which of a fork's pages VACUUM must read: heap_vac_scan_next_block over the visibility map.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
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
  /// From a block, the next that must be read whatever its state.
  using Required = std::function<std::int64_t(std::int64_t)>;

  /// An `aggressive` scan also needs the unfrozen pages. It must be run to its end.
  VisibilityScan(const BufferPool& pool, Fork& fork, BlockRange blocks, Required required,
                 bool aggressive, Random random);

  std::optional<PageRequest> operator()();

 private:
  void open_extent(std::int64_t block);
  void close_extents_before(std::int64_t block);
  std::int64_t find_needed();

  const BufferPool& pool_;
  Fork& fork_;
  Required required_;
  Wear least_wear_;
  Random random_;
  std::int64_t end_;
  std::int64_t next_;
  std::int64_t needed_ = -1;
  std::deque<BlockRange> open_;
};

}  // namespace pgwhatif::sim
