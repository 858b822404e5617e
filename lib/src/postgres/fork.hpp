#pragma once

#include <cassert>
#include <cstdint>
#include <optional>

#include "core/page.hpp"
#include "postgres/page_state.hpp"
#include "postgres/page_summary.hpp"

namespace pgwhatif::sim {

struct BufferReads {
  std::int64_t all = 0;
  std::int64_t by_clients = 0;

  BufferReads operator+(const BufferReads& other) const {
    return {all + other.all, by_clients + other.by_clients};
  }
};

/// One file of pages that share a layout: a heap, or one kind of page of an index.
struct Fork {
  FileId file = 0;
  PageLayout layout{};
  double compression_ratio = 1;  ///< Of an image under lz4.
  bool logged = true;
  /// Empty for pages whose state is not worth remembering, such as the inner ones of a B-tree.
  std::optional<PageSummary> summary{};
  BufferReads buffer_reads{};

  [[nodiscard]] std::int64_t pages() const { return summary->pages(); }
  [[nodiscard]] PageId page(std::int64_t block) const {
    assert(block >= 0 && block < kMaxBlocks);
    return page_id(file, block);
  }
};

/// Linear hashing: one of `pages`, such that adding a page moves few hashes.
inline std::int64_t stable_choice(std::uint64_t hash, std::int64_t pages) {
  const std::uint64_t mask = (std::uint64_t{2} << (63 - __builtin_clzll(pages))) - 1;
  const auto choice = static_cast<std::int64_t>(hash & mask);
  return choice < pages ? choice : static_cast<std::int64_t>(hash & (mask >> 1U));
}

}  // namespace pgwhatif::sim
