// One process's part of a large sort, as tuplesort.c does it: it sorts what fits in its memory,
// writes that as a run, and merges the runs. Left out: reading them in turn, rather than in a row.
#pragma once

#include <cstdint>
#include <vector>

#include "maintenance/job.hpp"

namespace pgwhatif::sim {

class Sorter {
 public:
  struct Input {
    double entries = 0;      ///< That it can expect.
    std::int64_t width = 0;  ///< Zero: a value of eight bytes.
    bool presorted = false;
    Bytes memory{};
    int processes = 1;  ///< With several, each leaves one run for the leader to merge.
  };

  Sorter(Job& job, const Input& input);

  Task<> add(Backend& self, double entries);
  Task<> finish(Backend& self);
  /// Of the sorted entries, the next `share`.
  Task<> take(Backend& self, double share);
  void remove_files();
  /// That it uses when it is full.
  [[nodiscard]] double memory_bytes() const { return run_entries_ * entry_bytes_; }

 private:
  Task<> sort_in_memory(Backend& self);
  Task<> write_run(Backend& self);
  [[nodiscard]] Duration comparing(const Backend& self, double comparisons) const;
  [[nodiscard]] Duration merging(const Backend& self, double entries, double runs) const;

  Job& job_;
  TempFiles& files_;
  Input input_;
  double entry_bytes_;
  double run_entries_;
  double runs_at_full_size_;
  double in_memory_ = 0;
  double entries_ = 0;
  double runs_to_merge_ = 1;  // As they are taken.
  std::vector<PageRun> runs_;
  std::int64_t pages_ = 0;
  double pages_due_ = 0;
  std::size_t next_run_ = 0;
  std::int64_t next_page_ = 0;
};

}  // namespace pgwhatif::sim
