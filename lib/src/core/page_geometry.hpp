// How PostgreSQL packs rows and index entries into pages.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/page.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::sim {

struct PageGeometry {
  static constexpr int kPointerBytes = 4;

  int usable_bytes = 0;
  int item_bytes = 0;     ///< Aligned, without the line pointer.
  int reserve_bytes = 0;  ///< Left free by the fillfactor.
  int max_pointers = 0;

  static PageGeometry heap(std::int64_t row_width, int fillfactor) {
    return make(kPageSize - 24, 24 + row_width, fillfactor, 291);
  }
  static PageGeometry leaf(std::int64_t key_width, int fillfactor) {
    return make(kPageSize - 40, 8 + std::min<std::int64_t>(key_width, 2000), fillfactor, 1000);
  }

  [[nodiscard]] int items_when_loaded() const {
    return std::clamp((usable_bytes - reserve_bytes) / (item_bytes + kPointerBytes), 1,
                      max_pointers);
  }

 private:
  static PageGeometry make(int usable, std::int64_t item, int fillfactor, int max_pointers) {
    const auto aligned = std::min<std::int64_t>(divide_up(item, 8) * 8, usable - 8);
    return {usable, static_cast<int>(aligned), int{kPageSize} * (100 - fillfactor) / 100,
            max_pointers};
  }
};

/// The heap pages and index leaves of a table as loaded.
inline std::int64_t loaded_pages(const TableOptions& table) {
  const auto pages = [&](const PageGeometry& geometry) {
    return divide_up(table.rows, geometry.items_when_loaded());
  };
  std::int64_t total = pages(PageGeometry::heap(table.row_width.count, table.fillfactor));
  for (const IndexOptions& index : table.indexes) {
    total += pages(PageGeometry::leaf(index.key_width.count, index.fillfactor));
  }
  return total;
}

}  // namespace pgwhatif::sim
