#include "workload/heap_runs.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

namespace pgwhatif::sim {

std::int64_t HeapRuns::pages() const {
  std::int64_t sum = 0;
  for (const Run& run : runs_) sum += run.pages;
  return sum;
}

void HeapRuns::add_row(std::int64_t block, std::int64_t row) {
  runs_.push_back({.block = block, .rows = 1, .first_row = row});
  // So that memory follows the pages and not the rows.
  if (runs_.size() > 2 * ordered_ + 4096) put_in_order();
}

void HeapRuns::add_partitions(const Heap& heap, std::int64_t first, std::int64_t end,
                              std::int64_t rows) {
  const std::int64_t block = heap.first_block(first);
  const double needed = std::ceil(static_cast<double>(rows) * heap.shape().pages_per_row);
  const auto pages = static_cast<double>(heap.first_block(end) - block);
  runs_.push_back({block, static_cast<std::int64_t>(std::min(needed, pages)), rows});
}

void HeapRuns::add_ranges(const Heap& heap, const Index& index, std::int64_t key,
                          std::int64_t rows) {
  const std::int64_t partition = heap.shape().partitions.of(key);
  const std::int64_t start = heap.first_block(partition);
  const std::int64_t limit = heap.first_block(partition + 1);
  const std::int64_t summarised = std::clamp(index.unsummarised_from(), start, limit);
  // Rows that stray from their place by a deviation d, as a share of the table, leave a
  // correlation of 1 - 6d². A range's bounds then reach about three deviations further each way.
  const double stray = 3 * std::sqrt((1 - index.shape().correlation) / 6);
  const std::int64_t reach = nearest(stray * static_cast<double>(limit - start));
  const std::int64_t range = index.shape().options.pages_per_range;
  const std::int64_t from = std::max(start, heap.home_block(key) - reach);
  const std::int64_t to = heap.home_block(key + std::max<std::int64_t>(rows, 1) - 1) + reach;
  const std::int64_t first = std::min(summarised, from - (from - start) % range);
  const std::int64_t end = std::clamp(to + range - (to - start) % range, first, summarised);
  runs_.push_back({first, end - first, rows});
  runs_.push_back({summarised, limit - summarised, to >= summarised ? rows : 0});
}

void HeapRuns::put_in_order() {
  std::erase_if(runs_, [](const Run& run) { return run.pages == 0; });
  std::ranges::sort(runs_, {}, [](const Run& run) { return std::pair(run.block, run.first_row); });
  ordered_ = 0;
  for (const Run& run : runs_) {
    if (ordered_ > 0 && run.first_row >= 0 && runs_[ordered_ - 1].block == run.block) {
      runs_[ordered_ - 1].rows += run.rows;
    } else {
      runs_[ordered_++] = run;
    }
  }
  runs_.resize(ordered_);
}

void HeapRuns::keep_last(std::int64_t pages) {
  for (auto& run : std::views::reverse(runs_)) {
    const std::int64_t kept = std::min(pages, run.pages);
    run.block += std::exchange(run.pages, kept) - kept;
    pages -= kept;
  }
}

}  // namespace pgwhatif::sim
