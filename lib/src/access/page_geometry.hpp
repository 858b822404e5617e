// How PostgreSQL packs rows and index entries into pages.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/page.hpp"

namespace pgwhatif::sim {

/// MAXALIGN.
constexpr std::int64_t aligned(std::int64_t bytes) { return divide_up(bytes, 8) * 8; }

struct PageGeometry {
  static constexpr int kPointerBytes = 4;
  static constexpr int kRowHeaderBytes = 24;
  static constexpr int kHeapBytes = kPageSize - 24;
  static constexpr int kLeafBytes = kPageSize - 40;

  int usable_bytes = 0;
  double item_bytes = 0;  ///< On average, aligned, and without the line pointer.
  int reserve_bytes = 0;  ///< Left free by the fillfactor.
  int max_pointers = 0;

  static PageGeometry heap(std::int64_t row_width, int fillfactor) {
    const auto row = std::min<std::int64_t>(aligned(kRowHeaderBytes + row_width), kHeapBytes - 8);
    return {kHeapBytes, static_cast<double>(row), reserve(fillfactor), 291};
  }
  static PageGeometry leaf(std::int64_t key_width, int fillfactor) {
    const std::int64_t entry = aligned(8 + std::min<std::int64_t>(key_width, 2000));
    return {kLeafBytes, static_cast<double>(entry), reserve(fillfactor), kLeafBytes};
  }

  [[nodiscard]] int items_when_loaded() const {
    const double items = (usable_bytes - reserve_bytes) / (item_bytes + kPointerBytes);
    return std::clamp(static_cast<int>(items), 1, max_pointers);
  }

 private:
  static int reserve(int fillfactor) { return int{kPageSize} * (100 - fillfactor) / 100; }
};

}  // namespace pgwhatif::sim
