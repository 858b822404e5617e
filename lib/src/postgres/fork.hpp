#pragma once

#include <cstdint>
#include <optional>

#include "core/page.hpp"
#include "postgres/page_state.hpp"
#include "postgres/page_summary.hpp"

namespace pgwhatif::sim {

/// One file of pages that share a layout: a heap, or one kind of page of an index.
struct Fork {
  FileId file = 0;
  PageLayout layout{};
  double compression_ratio = 1;  ///< Of an image under lz4.
  /// Empty for the inner pages of a B-tree, which change too rarely to be worth remembering.
  std::optional<PageSummary> summary{};

  [[nodiscard]] std::int64_t pages() const { return summary->pages(); }
  [[nodiscard]] PageId page(std::int64_t block) const { return page_id(file, block); }
};

/// Linear hashing: one of `pages`, such that adding a page moves few hashes.
inline std::int64_t stable_choice(std::uint64_t hash, std::int64_t pages) {
  const std::uint64_t mask = (std::uint64_t{2} << (63 - __builtin_clzll(pages))) - 1;
  const auto choice = static_cast<std::int64_t>(hash & mask);
  return choice < pages ? choice : static_cast<std::int64_t>(hash & (mask >> 1U));
}

}  // namespace pgwhatif::sim
