#include "maintenance/sorter.hpp"

#include <algorithm>
#include <cmath>

#include "access/spill.hpp"

namespace pgwhatif::sim {

Sorter::Sorter(Job& job, const Input& input)
    : job_(job),
      files_(job.host.temp_files()),
      input_(input),
      entry_bytes_(sorted_row_bytes(input.width, job.context.options.version)),
      run_entries_(static_cast<double>(input.memory.count) / entry_bytes_),
      runs_at_full_size_(std::max(1.0, std::ceil(input.entries * job.setup.parts / run_entries_))) {
  // A part of a job still spills, in runs that are as long as they can be.
  constexpr double kFewestRuns = 4;
  run_entries_ =
      std::min(run_entries_, std::max(run_entries_ / job.setup.parts, input.entries / kFewestRuns));
}

Duration Sorter::comparing(const Backend& self, double comparisons) const {
  constexpr double kFittedCostOfBareValues = 0.6;
  return scaled(self.costs().comparison,
                comparisons * (input_.width == 0 ? kFittedCostOfBareValues : 1));
}

Duration Sorter::merging(const Backend& self, double entries, double runs) const {
  return scaled(self.costs().build_entry, entries) + comparing(self, entries * std::log2(runs));
}

Task<> Sorter::add(Backend& self, double entries) {
  entries_ += entries;
  in_memory_ += entries;
  return in_memory_ > run_entries_ ? write_run(self) : Task<>();
}

Task<> Sorter::sort_in_memory(Backend& self) {
  const double at_full_size = input_.entries * job_.setup.parts / runs_at_full_size_;
  const double comparisons = in_memory_ * (input_.presorted ? 1 : std::log2(at_full_size + 1));
  constexpr Duration kSlice = 1ms;
  for (Duration left = comparing(self, comparisons); left > Duration{}; left -= kSlice) {
    self.charge(std::min(left, kSlice));
    co_await self.compute();
  }
}

Task<> Sorter::write_run(Backend& self) {
  constexpr std::int64_t kLengthBytes = 4;
  co_await sort_in_memory(self);
  const double entries = std::exchange(in_memory_, 0);
  const auto stored = static_cast<double>(kLengthBytes + std::max<std::int64_t>(input_.width, 8));
  const PageRun run = files_.create(std::llround(std::ceil(entries * stored / kPageSize)));
  runs_.push_back(run);
  pages_ += run.pages;
  job_.take_disk(run.pages);
  for (std::int64_t at = 0; at < run.pages; ++at) {
    self.charge(merging(self, entries / run.pages, 1));
    co_await files_.write(self, run.first + at);
  }
}

Task<> Sorter::finish(Backend& self) {
  if (runs_.empty() && input_.processes == 1) co_return co_await sort_in_memory(self);
  co_await write_run(self);
  const int passes = merge_passes(runs_at_full_size_, input_.memory);
  const double runs_each = std::pow(runs_at_full_size_, 1.0 / std::max(passes, 1));
  runs_to_merge_ = input_.processes == 1 ? runs_each : input_.processes;
  // A pass writes into the blocks that it has read. A lone process makes its last as it goes.
  for (int pass = input_.processes == 1 ? 1 : 0; pass < passes; ++pass) {
    for (const PageRun& run : runs_) {
      for (PageId page = run.first; page < run.first + run.pages; ++page) {
        co_await files_.read(self, page);
        self.charge(merging(self, entries_ / pages_, runs_each));
        co_await files_.write(self, page);
      }
    }
  }
}

Task<> Sorter::take(Backend& self, double share) {
  self.charge(merging(self, share * entries_, runs_to_merge_));
  for (pages_due_ += share * static_cast<double>(pages_);
       pages_due_ >= 1 && next_run_ < runs_.size();) {
    if (next_page_ == runs_[next_run_].pages) {
      ++next_run_;
      next_page_ = 0;
      continue;
    }
    --pages_due_;
    co_await files_.read(self, runs_[next_run_].first + next_page_++);
  }
}

void Sorter::remove_files() {
  for (const PageRun& run : runs_) files_.remove(run);
  job_.take_disk(-pages_);
}

}  // namespace pgwhatif::sim
