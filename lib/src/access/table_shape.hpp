// A table as loaded: its pages, its partitions and its children. Rows are numbered in the order of
// insertion, and that number is their key.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "access/index_shape.hpp"
#include "access/page_geometry.hpp"
#include "access/partitions.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::sim {

struct TableShape {
  static constexpr int kNone = -1;

  explicit TableShape(TableOptions table);

  [[nodiscard]] std::int64_t block_of(std::int64_t key) const {
    return static_cast<std::int64_t>((static_cast<double>(key) + 0.5) * pages_per_row);
  }
  [[nodiscard]] std::int64_t first_key_on(std::int64_t block) const {
    return nearest(static_cast<double>(block) * rows_per_page);
  }
  [[nodiscard]] std::int64_t heap_pages() const {
    return options.rows == 0 ? 0 : block_of(options.rows - 1) + 1;
  }
  /// The heap and the indexes' leaves.
  [[nodiscard]] std::int64_t pages() const;
  /// The position of an index, or kNone. An empty name is the first's.
  [[nodiscard]] int index_named(std::string_view name) const;

  TableOptions options;
  PageGeometry page;
  double rows_per_page;  ///< Whole, unless rows are of mixed widths.
  double pages_per_row;
  Partitions partitions;
  std::vector<IndexShape> indexes;
  int toast = kNone;  ///< The position of its TOAST table,
  int owner = kNone;  ///< and for that one, of the table that it serves.
};

using TableShapes = std::vector<TableShape>;

/// The tables in their order, and then their TOAST tables.
TableShapes shapes_of(const std::vector<TableOptions>& tables);
/// The position of a table. An empty name is the largest's.
int table_named(const TableShapes& tables, std::string_view name);
/// Mixed widths are taken to lie evenly within this many bytes of their mean.
double width_reach(const TableOptions& table);
/// The rows in its TOAST table of one row's values.
std::int64_t chunks_per_value(const ToastOptions& toast);

/// The heap pages and index leaves of a table and its TOAST.
std::int64_t loaded_pages(const TableOptions& table);

}  // namespace pgwhatif::sim
