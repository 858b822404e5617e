// Range partitions are runs of keys in one relation, so that their number costs nothing.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/page.hpp"

namespace pgwhatif::sim {

class Partitions {
 public:
  /// A fraction in `count` is a last partition that is still filling. It takes every new row.
  Partitions(std::int64_t rows, double count)
      : rows_(rows),
        rows_each_(std::max<std::int64_t>(1, std::llround(std::ceil(rows / count)))),
        count_(std::max<std::int64_t>(1, divide_up(rows, rows_each_))) {}

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t last() const { return count_ - 1; }
  [[nodiscard]] std::int64_t of(std::int64_t key) const {
    return count_ == 1 ? 0 : std::min(key / rows_each_, last());
  }
  [[nodiscard]] std::int64_t first_key(std::int64_t partition) const {
    return partition * rows_each_;
  }
  /// Given the keys that the table has by now.
  [[nodiscard]] std::int64_t end_key(std::int64_t partition, std::int64_t keys) const {
    return partition == last() ? keys : first_key(partition + 1);
  }
  [[nodiscard]] std::int64_t loaded_end(std::int64_t partition) const {
    return end_key(partition, rows_);
  }
  [[nodiscard]] std::int64_t loaded_rows(std::int64_t partition) const {
    return loaded_end(partition) - first_key(partition);
  }

  /// The rows of the key's partition against a full one's.
  [[nodiscard]] double fullness(std::int64_t key, std::int64_t keys) const {
    if (count_ == 1 || of(key) != last()) return 1;
    return static_cast<double>(keys - first_key(last())) / static_cast<double>(rows_each_);
  }

  /// The first of `visited` neighbours that include the key's own.
  [[nodiscard]] std::int64_t first_visited(std::int64_t key, std::int64_t visited) const {
    return std::min(of(key), count_ - visited);
  }
  /// The key that lies as far into another partition.
  [[nodiscard]] std::int64_t same_place_in(std::int64_t partition, std::int64_t key) const {
    const std::int64_t own = of(key);
    if (own == partition) return key;
    const auto offset = static_cast<__int128_t>((key - first_key(own)) % loaded_rows(own));
    return first_key(partition) +
           static_cast<std::int64_t>(offset * loaded_rows(partition) / loaded_rows(own));
  }

 private:
  std::int64_t rows_;
  std::int64_t rows_each_;
  std::int64_t count_;
};

}  // namespace pgwhatif::sim
