// On which page each row is. A small table has the exact places of the newest rows, of those that
// clients contend for, and of the first to move, among which the popular ones are. Of the others
// only counts are kept, and a hash of the key decides which have moved.
#pragma once

#include <cstdint>

#include "access/table_shape.hpp"
#include "core/large_array.hpp"
#include "postgres/fork.hpp"

namespace pgwhatif::sim {

class RowPlaces {
 public:
  RowPlaces(const TableShape& shape, Fork& fork)
      : shape_(shape), fork_(fork), loaded_pages_(fork.pages()), key_count_(shape.options.rows) {}

  [[nodiscard]] std::int64_t loaded_pages() const { return loaded_pages_; }
  [[nodiscard]] std::int64_t key_count() const { return key_count_; }
  /// Into which the row was loaded, or about where it was inserted.
  [[nodiscard]] std::int64_t home_block(std::int64_t key) const {
    return key < shape_.options.rows ? shape_.block_of(key) : block_of_new_row(key);
  }
  [[nodiscard]] std::int64_t block_of(std::int64_t key) const {
    return moved_ || key >= shape_.options.rows ? find(key) : shape_.block_of(key);
  }

  /// Returns the new row's key.
  std::int64_t add(std::int64_t block);
  void move(std::int64_t key, std::int64_t from, std::int64_t to);
  /// Keeps the row's exact place from now on.
  void follow(std::int64_t key) { set(key, block_of(key)); }
  /// Rows that moved to the table's end before the run.
  void count_past_moves(std::int64_t rows) {
    moved_to_new_pages_ += rows;
    moved_ = true;
  }
  void prefetch(std::int64_t key) const { exact_.prefetch(key % kExactRows); }

 private:
  static constexpr std::int64_t kExactRows = 1 << 16;

  struct Place {
    std::int64_t key_after;  // Zero: none.
    std::int64_t block;
  };

  [[nodiscard]] std::int64_t find(std::int64_t key) const;
  [[nodiscard]] std::int64_t block_of_new_row(std::int64_t key) const;
  void set(std::int64_t key, std::int64_t block);
  void count_move(std::int64_t key, std::int64_t from, std::int64_t to);

  const TableShape& shape_;
  Fork& fork_;
  std::int64_t loaded_pages_;
  std::int64_t key_count_;
  bool moved_ = false;
  std::int64_t moved_to_new_pages_ = 0;
  std::int64_t moved_to_old_pages_ = 0;
  LargeArray<Place> exact_{kExactRows};
};

}  // namespace pgwhatif::sim
