// One lazy VACUUM of one table: heap_vacuum_rel of vacuumlazy.c, btvacuumscan, and
// vacuum_delay_point. Left out: parallel index vacuuming, truncation, and the wraparound failsafe.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "pgwhatif/result.hpp"
#include "postgres/read_stream.hpp"
#include "postgres/table.hpp"
#include "postgres/visibility_scan.hpp"

namespace pgwhatif::sim {

struct VacuumSettings {
  Bytes work_memory{};
  Duration cost_delay{};
  std::function<int()> cost_limit{};        ///< Autovacuum workers share one, so it changes.
  bool aggressive = false;                  ///< Visits and freezes every unfrozen page.
  std::optional<std::int64_t> partition{};  ///< Empty: all of them, as one.
  std::function<void()> on_finished = [] {};
};

class Vacuum {
 public:
  Vacuum(const StorageContext& context, Backend& backend, Table& table, VacuumSettings settings,
         Random random);

  Task<> run(Backend& self);
  /// acquire_sample_rows of ANALYZE.
  Task<> analyze(Backend& self);

  /// What VACUUM VERBOSE would say, so far. Times count from `origin`.
  [[nodiscard]] VacuumResult report(Time origin) const;
  /// The share of the pages to be read that have been, by the present estimate.
  [[nodiscard]] double progress() const;
  [[nodiscard]] bool finished() const { return result_.finished; }

 private:
  struct BlockRun {
    std::int64_t first;
    std::int64_t pages = 0;
    std::int64_t items = 0;
  };

  Task<> scan_heap(Backend& self);
  void scan_page(Backend& self, Buffer& buffer);
  void remember_dead(std::int64_t block, const PageState& state);
  void settle(Backend& self, Buffer& buffer, bool frozen);
  Task<> remove_dead(Backend& self);
  Task<> vacuum_leaves(Backend& self, const BTree& index, BlockRange blocks);
  Task<> clean_up_indexes(Backend& self);
  [[nodiscard]] std::vector<BlockRange> leaves_of(const BTree& index) const;
  Task<> vacuum_heap(Backend& self);
  Task<> finish_page(Backend& self, Buffer& buffer);
  [[nodiscard]] std::int64_t cost() const;
  [[nodiscard]] bool bypasses_indexes() const;
  [[nodiscard]] std::int64_t store_bytes() const;
  void enter_phase(double* phase);
  BufferRing* ring() { return ring_ ? &*ring_ : nullptr; }

  const StorageContext& context_;
  Backend& backend_;
  Table& table_;
  Heap& heap_;
  VacuumSettings settings_;
  Random random_;
  std::optional<BufferRing> ring_;
  std::span<PartitionActivity> partitions_;
  BlockRange blocks_;
  std::int64_t scanned_ = 0;  // Of those.
  std::int64_t later_pages_done_ = 0;
  std::int64_t cost_paid_ = 0;

  // The dead-item store.
  std::vector<BlockRun> dead_blocks_;
  std::int64_t dead_pages_ = 0;
  std::int64_t dead_items_ = 0;
  std::int64_t dead_bytes_ = 0;
  std::int64_t scan_pins_ = 0;  // The heap scan's look-ahead, while it pauses for an index pass.

  VacuumResult result_;
  Time start_;
  Time phase_start_;
  double* phase_ = nullptr;
};

}  // namespace pgwhatif::sim
