// An index as loaded: its size, where a row's entry lies, and which rows lie beside it. A place
// counts leaves from the left, with a fraction for the way into one.
#pragma once

#include <cstdint>

#include "access/page_geometry.hpp"
#include "access/partitions.hpp"
#include "core/random.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::sim {

/// What has been added to an index since it was loaded.
struct IndexGrowth {
  std::int64_t keys = 0;     ///< That the table has by now.
  std::int64_t rekeyed = 0;  ///< Entries that updates have moved to the right edge.
};

class IndexShape {
 public:
  IndexShape(IndexOptions given, const Partitions& partitions, double rows_per_page,
             std::uint64_t number);

  /// The leaves before a partition's own. Those of a BRIN index hold its summaries.
  [[nodiscard]] std::int64_t first_leaf(std::int64_t partition) const {
    return partition * leaves_each_;
  }
  [[nodiscard]] std::int64_t leaves_in(std::int64_t partition) const;
  [[nodiscard]] std::int64_t leaves() const {
    return first_leaf(partitions_.last()) + leaves_in(partitions_.last());
  }
  [[nodiscard]] std::int64_t partition_of_leaf(std::int64_t home) const {
    return std::min(home / leaves_each_, partitions_.last());
  }
  [[nodiscard]] double entries_in(std::int64_t partition) const;

  [[nodiscard]] bool partial() const { return options.row_share < 1 || inserted_share_ < 1; }
  /// Whether the row had an entry when it was loaded or inserted.
  [[nodiscard]] bool holds(std::int64_t key) const;
  /// The oldest of a partition's rows that it holds.
  [[nodiscard]] std::int64_t first_held(std::int64_t partition) const;
  /// Whether the row's entry lies where the order of insertion puts it.
  [[nodiscard]] bool in_order(std::int64_t key) const {
    return correlation == 1 || (correlation > 0 && unit_hash(key, 1) < correlation);
  }

  /// Of the row's entry.
  [[nodiscard]] double place_of(std::int64_t key, const IndexGrowth& growth) const {
    // A serial key is by far the most common, and the simulator's speed depends on it.
    if (serial_ && growth.rekeyed == 0) return (static_cast<double>(key) + 0.5) * leaves_per_entry;
    return in_order(key) ? ordered_place(key, growth) : scattered_place(key);
  }
  [[nodiscard]] double right_edge(const IndexGrowth& growth) const {
    return ordered_place(growth.keys, growth);
  }
  /// The place that is `share` of the way through the loaded entries of the key's partition.
  [[nodiscard]] double place_beside(std::int64_t key, double share) const;

  /// Where a search for `entries` neighbours from `key` begins.
  [[nodiscard]] double search_place(std::int64_t key, std::int64_t entries,
                                    const IndexGrowth& growth) const;
  /// The row of that search's entry `number`, in a table that has `keys`.
  [[nodiscard]] std::int64_t row_found(std::int64_t key, std::int64_t number,
                                       std::int64_t keys) const {
    return serial_ ? std::min(key + number, keys - 1) : any_row_found(key, number, keys);
  }
  /// The keys that stand for one value of the leading column.
  [[nodiscard]] double keys_per_value() const {
    return grouped() ? std::max(1.0, partitions_.loaded_rows(0) / values_in(0)) : 1;
  }
  /// The heap pages that `entries` neighbours point to, on average.
  [[nodiscard]] double heap_pages_of(double entries) const;

  IndexOptions options;
  double correlation;  ///< The share of the rows that are in order.
  PageGeometry leaf;
  int entries_per_leaf;
  double leaves_per_entry;

 private:
  [[nodiscard]] double unit_hash(std::int64_t value, std::uint64_t use) const {
    return to_unit(scramble(scramble(value + salt_) + use));
  }
  /// Whether a search finds the rows of one value, which lie apart in the heap.
  [[nodiscard]] bool grouped() const { return correlation == 0 && options.rows_per_value > 1; }
  [[nodiscard]] double values_in(std::int64_t partition) const;
  [[nodiscard]] std::int64_t value_of(std::int64_t key) const;
  /// The end of the value's entries, where its newest are.
  [[nodiscard]] double value_end(std::int64_t key, std::int64_t value) const;
  [[nodiscard]] std::int64_t held_key(std::int64_t key) const;
  [[nodiscard]] double ordered_place(std::int64_t key, const IndexGrowth& growth) const;
  [[nodiscard]] double scattered_place(std::int64_t key) const;
  [[nodiscard]] std::int64_t any_row_found(std::int64_t key, std::int64_t number,
                                           std::int64_t keys) const;
  [[nodiscard]] std::int64_t row_of_value(std::int64_t key, std::int64_t number,
                                          std::int64_t keys) const;

  Partitions partitions_;
  double rows_per_page_;
  double inserted_share_;
  double keys_per_row_;
  std::uint64_t salt_;
  std::int64_t leaves_each_ = 0;
  bool serial_ = false;
};

}  // namespace pgwhatif::sim
