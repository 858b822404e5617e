// Which of a fork's pages VACUUM must read: heap_vac_scan_next_block over the visibility map.
// Left out: version 18's eager scanning of all-visible pages.
#pragma once

#include <cstdint>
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
  /// Settled runs are skipped when they have at least `shortest_skip` pages. An `aggressive` scan
  /// also needs the unfrozen pages.
  VisibilityScan(const BufferPool& pool, const Fork& fork, BlockRange blocks,
                 std::int64_t shortest_skip, bool aggressive, Random random);

  std::optional<PageRequest> operator()();

 private:
  struct Needed {
    std::int64_t block;
    Expect expect;
  };
  Needed find_needed();

  const BufferPool& pool_;
  const Fork& fork_;
  std::int64_t shortest_skip_;
  bool aggressive_;
  Random random_;
  std::int64_t end_;
  std::int64_t next_;
  Needed needed_{-1, Expect::anything};

  // The extent under the cursor, whose unsettled pages are dealt out among its stored blocks.
  std::int64_t cursor_;
  PageSummary::Span span_{};
};

}  // namespace pgwhatif::sim
