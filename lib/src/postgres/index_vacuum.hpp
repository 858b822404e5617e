// VACUUM's passes over the indexes of one partition: btvacuumscan, ginbulkdelete and
// ginvacuumcleanup, each index by one process as in vacuumparallel.c. Left out: GIN's pages are
// read in the order of the file, and not in that of their keys.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "postgres/crew.hpp"
#include "postgres/reported_work.hpp"
#include "postgres/vacuum_pace.hpp"
#include "postgres/visibility_scan.hpp"

namespace pgwhatif::sim {

class IndexVacuum {
 public:
  struct Setup {
    Table& table;
    std::int64_t partition;
    const VacuumBrake& brake;
    Crew* crew;
    int workers;
    ReportedWork* reported;
    std::function<bool()> gives_up;  ///< Asked before each index.
  };
  /// A pass removes only the entries of the rows collected so far: of those that follow the heap,
  /// the ones in the first leaves; of any others, a share of each leaf's.
  struct Pass {
    double reach = 1;
    double scattered_share = 1;
    std::int64_t pins_held = 0;  ///< By the leader's heap scan, which has paused.
  };

  IndexVacuum(const StorageContext& context, Setup setup, Random random)
      : context_(context), setup_(std::move(setup)), random_(random) {}

  Task<> remove_dead(Backend& leader, VacuumPace& pace, Pass pass);
  Task<> clean_up(Backend& leader, VacuumPace& pace);

  [[nodiscard]] int passes() const { return passes_; }
  [[nodiscard]] std::int64_t pages_done() const { return pages_done_; }

 private:
  Task<> share_out(Backend& leader, VacuumPace& pace);
  Task<> take_indexes(Backend& self);
  Task<> scan_leaves(Backend& self, VacuumPace& pace, const BTree& index, BlockRange blocks);
  void clean_leaf(Backend& self, const BTree& index, Buffer& leaf, BlockRange blocks);
  [[nodiscard]] std::vector<BlockRange> leaves_of(const BTree& index) const;

  const StorageContext& context_;
  Setup setup_;
  Random random_;
  int passes_ = 0;
  std::int64_t pages_done_ = 0;

  // Of the round under way.
  std::optional<Pass> pass_;  // Empty: the cleanup.
  std::size_t next_index_ = 0;
  const Backend* leader_ = nullptr;
  VacuumPace* leader_pace_ = nullptr;
};

}  // namespace pgwhatif::sim
