// One lazy VACUUM of one table or partition: heap_vacuum_rel of vacuumlazy.c. Left out: multixacts,
// eager scans that fail to freeze, and truncation's lock. A truncated file keeps its size here.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "access/vacuum_rules.hpp"
#include "pgwhatif/result.hpp"
#include "postgres/index_vacuum.hpp"
#include "postgres/read_stream.hpp"

namespace pgwhatif::sim {

struct VacuumSettings {
  VacuumOrder order{};
  std::int64_t partition = 0;
  std::function<double()> xid_age{};  ///< Of the partition, at the present time.
  std::function<int()> cost_limit{};  ///< Empty: the order's.
  Crew* crew = nullptr;
  ReportedWork* reported = nullptr;
};

/// Fills in where its own process spent its time, and what all of them used.
void add_usage(VacuumResult& result, const Thread::Times& times, const Usage& usage);

class Vacuum {
 public:
  Vacuum(const StorageContext& context, Backend& backend, Table& table, VacuumSettings settings,
         Random random);
  Vacuum(const Vacuum&) = delete;

  Task<> run(Backend& self);
  /// acquire_sample_rows of ANALYZE.
  Task<> analyze(Backend& self);

  /// What VACUUM VERBOSE would say so far, without the usage. Times count from `origin`.
  [[nodiscard]] VacuumResult report(Time origin) const;
  /// The share of the pages to be read that have been, by the present estimate.
  [[nodiscard]] double progress() const;

 private:
  struct BlockRun {
    std::int64_t first;
    std::int64_t pages = 0;
    std::int64_t items = 0;
  };

  void plan_freezing();
  bool checks_failsafe();
  [[nodiscard]] bool cleans_indexes() const;
  [[nodiscard]] std::int64_t next_required(std::int64_t block) const;
  Task<> scan_heap(Backend& self);
  void scan_page(Backend& self, Buffer& buffer);
  void remember_dead(std::int64_t block, const PageState& state);
  void settle(Backend& self, Buffer& buffer, bool frozen);
  Task<> remove_dead(Backend& self, std::int64_t pins_held);
  Task<> vacuum_heap(Backend& self, std::int64_t pins_held);
  Task<> truncate(Backend& self);
  [[nodiscard]] bool bypasses_indexes() const;
  [[nodiscard]] std::int64_t store_bytes() const;
  void enter_phase(double VacuumResult::* phase);

  const StorageContext& context_;
  Backend& backend_;
  Table& table_;
  Heap& heap_;
  VacuumSettings settings_;
  Random random_;
  VacuumBrake brake_;
  VacuumPace pace_;
  IndexVacuum indexes_;
  PartitionActivity& activity_;
  BlockRange blocks_;
  std::int64_t scanned_ = 0;  // Of those.
  std::int64_t pages_cleaned_ = 0;
  BlockRange empty_{};  // The latest run of pages that it has left empty.

  bool aggressive_ = false;
  BlockRange to_visit_{};    // Pages as loaded, all-visible and unfrozen, that it reads.
  std::int64_t old_to_ = 0;  // Before this block their rows are old enough to freeze.

  // The dead-item store.
  std::vector<BlockRun> dead_blocks_;
  std::int64_t dead_pages_ = 0;
  std::int64_t dead_items_ = 0;
  std::int64_t dead_bytes_ = 0;

  VacuumResult result_;
  Time start_;
  Time phase_start_;
  double VacuumResult::* phase_ = nullptr;
};

}  // namespace pgwhatif::sim
