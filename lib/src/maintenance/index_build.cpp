#include "maintenance/index_build.hpp"

#include <algorithm>
#include <cmath>

#include "access/server_rules.hpp"

namespace pgwhatif::sim {

IndexBuild::IndexBuild(Job& job, const IndexShape& index, std::int64_t partition, double size)
    : job_(job), index_(index) {
  const Table& table = job.table;
  const double live = static_cast<double>(table.heap().statistics.live_rows) /
                      static_cast<double>(std::max<std::int64_t>(1, table.options().rows));
  rows_ = live * static_cast<double>(table.shape().partitions.loaded_rows(partition));
  entries_ = live * index.entries_in(partition);
  leaves_ = std::max<std::int64_t>(1, nearest(size * entries_ * index.leaves_per_entry));
}

// plan_create_index_workers
int IndexBuild::workers_for(std::int64_t pages) const {
  constexpr std::int64_t kFewestPages = 1024;  // min_parallel_table_scan_size
  const PostgresOptions& options = job_.context.options;
  if (index_.options.method != IndexMethod::btree) return 0;
  std::int64_t workers = 0;
  for (; pages >= kFewestPages; pages /= 3) ++workers;
  const std::int64_t by_memory = options.maintenance_work_mem.count / mebibytes(32).count - 1;
  return static_cast<int>(std::clamp<std::int64_t>(std::min(workers, by_memory), 0,
                                                   options.max_parallel_maintenance_workers));
}

void IndexBuild::start_sorters(int processes, std::int64_t width) {
  const Sorter::Input input{.entries = entries_ / processes,
                            .width = width,
                            .presorted = index_.correlation == 1,
                            .memory{job_.context.options.maintenance_work_mem.count / processes},
                            .processes = processes};
  for (int number = 0; number < processes; ++number) sorters_.emplace_back(job_, input);
  const double needed = entries_ * sorted_row_bytes(width, job_.context.options.version);
  job_.host.set_job_memory({nearest(std::min(needed, processes * sorters_[0].memory_bytes()))});
}

void IndexBuild::end_sort() {
  for (Sorter& sorter : sorters_) sorter.remove_files();
  sorters_.clear();
  job_.host.set_job_memory({});
}

Task<> IndexBuild::build(Backend& self, ScanSource source) {
  constexpr std::int64_t kEntryHeaderBytes = 8;
  job_.enter_phase("scan and sort");
  const int workers = workers_for(scan_.emplace(job_, std::move(source)).pages_at_full_size);
  start_sorters(workers + 1, aligned(kEntryHeaderBytes + index_.options.key_width.count));
  const Crew::Work work = [this](Backend& each) { return scan_and_sort(each); };
  co_await job_.crew.run(self, workers, work);

  job_.enter_phase("write index");
  file_.emplace(job_, kPageSize - index_.leaf.reserve_bytes, kLeafCompressionRatio);
  for (std::int64_t leaf = 0; leaf < leaves_; ++leaf) {
    for (Sorter& sorter : sorters_) co_await sorter.take(self, 1.0 / leaves_);
    co_await file_->write_page(self);
  }
  co_await file_->sync(self);
  end_sort();
}

Task<> IndexBuild::scan_and_sort(Backend& self) {
  Sorter& sorter = sorters_[sorters_taken_++];
  Scanner scanner(job_, *scan_);
  const auto pages = static_cast<double>(scan_->source.blocks.size());
  while (true) {
    const bool more = co_await scanner.read_page(self);
    if (!more) break;
    self.charge(scaled(self.costs().build_row, rows_ / pages));
    co_await sorter.add(self, entries_ / pages);
  }
  co_await sorter.finish(self);
}

Task<> IndexBuild::validate(Backend& self, ScanSource source) {
  job_.enter_phase("validate");
  start_sorters(1, 0);
  Sorter& addresses = sorters_.front();
  const ScanSource leaves = file_->source();
  ReadStream stream(job_.context, ReadStream::Purpose::maintenance, nullptr,
                    [&leaves, block = leaves.blocks.first]() mutable -> std::optional<PageRequest> {
                      if (block == leaves.blocks.end) return std::nullopt;
                      return PageRequest{leaves.fork->page(block++)};
                    });
  while (true) {
    Buffer* leaf = co_await stream.next(self);
    if (leaf == nullptr) break;
    leaf->unpin();
    self.charge(scaled(self.costs().vacuum_index_entry, entries_ / leaves_));
    co_await addresses.add(self, entries_ / leaves_);
    co_await self.compute_if_due();
  }
  co_await addresses.finish(self);

  Scanner scanner(job_, scan_.emplace(job_, std::move(source)));
  const auto pages = static_cast<double>(scan_->source.blocks.size());
  while (true) {
    const bool more = co_await scanner.read_page(self);
    if (!more) break;
    self.charge(scaled(self.costs().vacuum_row, rows_ / pages));
    co_await addresses.take(self, 1 / pages);
  }
  end_sort();
}

}  // namespace pgwhatif::sim
