// The flags of each cached page, found by its number.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "core/large_array.hpp"
#include "core/page.hpp"
#include "core/slot_table.hpp"

namespace pgwhatif::sim {

using CachedPage = std::uint8_t;

namespace page_flag {
inline constexpr CachedPage kPresent = 1;
inline constexpr CachedPage kReferenced = 2;
inline constexpr CachedPage kActive = 4;
inline constexpr CachedPage kReading = 8;
inline constexpr CachedPage kDirty = 16;
inline constexpr CachedPage kWriteback = 32;
inline constexpr CachedPage kReadaheadMark = 64;  ///< Reading it starts the next window.
inline constexpr CachedPage kReclaim = 128;       ///< Reached the tail unwritten; goes once clean.
}  // namespace page_flag

/// A file gets a byte for every page for as long as that takes no more room than hashing the
/// cached ones would, since neighbours then share a cache line. Other pages go in a hash table.
class PageMap {
 public:
  /// `expected` is the most pages that are likely to be cached at once.
  explicit PageMap(std::int64_t expected) : expected_(expected), bytes_left_(14 * expected) {}

  /// Files are numbered from 1, in the order of these calls.
  void add_file(std::int64_t pages) {
    const bool fits = pages <= bytes_left_;
    if (fits) bytes_left_ -= pages;
    if (!fits && pages < kMaxBlocks) hashed_.reserve(expected_ * 7 / 8);
    arrays_.emplace_back(fits ? 2 * pages : 0);  // The room to grow costs nothing until touched.
  }

  /// Null if absent. The pointer holds until a page is added or removed.
  [[nodiscard, gnu::always_inline]] CachedPage* find(PageId page) const {
    if (CachedPage* flags = in_array(page)) return *flags != 0 ? flags : nullptr;
    const std::uint64_t key = key_of(page);
    return reinterpret_cast<CachedPage*>(
        hashed_.find(key, [key](std::uint64_t word) { return (word ^ key) >> 16U == 0; }));
  }

  void insert(PageId page, CachedPage flags) {
    if (CachedPage* place = in_array(page)) {
      *place = flags | page_flag::kPresent;
    } else {
      hashed_.insert(key_of(page) | flags | page_flag::kPresent);
    }
  }

  void erase(PageId page, CachedPage& entry) {
    if (in_array(page) != nullptr) {
      entry = 0;
    } else {
      hashed_.erase(reinterpret_cast<const std::uint64_t*>(&entry));
    }
  }

  void prefetch(PageId page) const {
    if (const CachedPage* flags = in_array(page)) return prefetch_line(flags);
    hashed_.prefetch(key_of(page));
  }

 private:
  static_assert(std::endian::native == std::endian::little, "The flags are a word's first byte.");

  /// Four neighbours share a hash, as readahead looks at the page before a missing one.
  static std::uint64_t key_of(PageId page) {
    return spread(page & ~3) | static_cast<std::uint64_t>(page & 3) << 16U;
  }

  [[nodiscard]] CachedPage* in_array(PageId page) const {
    const LargeArray<CachedPage>& array = arrays_[file_of(page)];
    return block_of(page) < array.size() ? array.data() + block_of(page) : nullptr;
  }

  std::int64_t expected_;
  std::int64_t bytes_left_;
  std::vector<LargeArray<CachedPage>> arrays_{1};
  SlotTable hashed_{0};
};

}  // namespace pgwhatif::sim
