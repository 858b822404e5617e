// The heap pages that a bitmap or a sequential scan will read, as runs of blocks.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "postgres/heap.hpp"
#include "postgres/index.hpp"

namespace pgwhatif::sim {

enum class HeapRead : std::uint8_t { sequential, bitmap };

class HeapRuns {
 public:
  static constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();

  struct Run {
    std::int64_t block = 0;
    std::int64_t pages = 1;
    std::int64_t rows = kAll;     ///< The most that it gives.
    std::int64_t first_row = -1;  ///< For exact rows on one page. Otherwise every row is tested.
  };

  /// Goes through every block.
  struct Blocks {
    const Run* run;
    std::int64_t pages;
    std::int64_t given = 0;
    std::int64_t offset = 0;

    [[nodiscard]] bool done() const { return given == pages; }
    std::int64_t next() {
      for (; offset == run->pages; offset = 0) ++run;
      ++given;
      return run->block + offset++;
    }
  };

  [[nodiscard]] Blocks blocks() const { return {runs_.data(), pages()}; }
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  [[nodiscard]] std::int64_t pages() const;

  void add_row(std::int64_t block, std::int64_t row);
  /// The pages of these partitions, up to the one with the last of `rows`.
  void add_partitions(const Heap& heap, std::int64_t first, std::int64_t end, std::int64_t rows);
  /// The pages of the key's partition that a BRIN index cannot rule out for `rows` from there.
  void add_ranges(const Heap& heap, const Index& index, std::int64_t key, std::int64_t rows);
  /// Sorts the runs, and joins the rows of each page.
  void put_in_order();
  /// Leaves only the last `pages`.
  void keep_last(std::int64_t pages);

 private:
  std::vector<Run> runs_;
  std::size_t ordered_ = 0;
};

}  // namespace pgwhatif::sim
