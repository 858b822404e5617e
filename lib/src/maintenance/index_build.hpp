// One index of one partition: btbuild's scan, sort and load, and validate_index. GIN and BRIN are
// built as if they were B-trees with their own entries.
#pragma once

#include <deque>
#include <optional>

#include "maintenance/sorter.hpp"
#include "maintenance/table_scan.hpp"

namespace pgwhatif::sim {

class IndexBuild {
 public:
  /// The leaves come to `size` times those that the shape would have.
  IndexBuild(Job& job, const IndexShape& index, std::int64_t partition, double size = 1);

  Task<> build(Backend& self, ScanSource source);
  /// The second half of CONCURRENTLY, which looks for the rows that the first has missed.
  Task<> validate(Backend& self, ScanSource source);
  [[nodiscard]] double rows() const { return rows_; }

 private:
  [[nodiscard]] int workers_for(std::int64_t pages) const;
  Task<> scan_and_sort(Backend& self);
  void start_sorters(int processes, std::int64_t width);
  void end_sort();

  Job& job_;
  const IndexShape& index_;
  double rows_;
  double entries_;
  std::int64_t leaves_;
  std::optional<SharedScan> scan_;
  std::deque<Sorter> sorters_;
  std::size_t sorters_taken_ = 0;
  std::optional<NewRelation> file_;
};

}  // namespace pgwhatif::sim
