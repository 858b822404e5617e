// The work of `vacuum.finds`. It is put on each page as VACUUM reaches it, because a report says
// what that VACUUM found, whatever the clients did meanwhile, and summaries would blur it.
#pragma once

#include <cstdint>

#include "access/work_layout.hpp"
#include "postgres/table.hpp"

namespace pgwhatif::sim {

class ReportedWork {
 public:
  ReportedWork(const StorageContext& context, Table& table, const VacuumWork& work, Random random);

  /// Fills the caches as the report found them.
  void load_caches();
  /// As VisibilityScan::Required, for blocks that never go back.
  std::int64_t next_required(std::int64_t block);

  struct Found {
    bool freezes = false;
    int unremovable_rows = 0;
    bool left_empty = false;
  };
  /// For the scanned pages, in order.
  Found reveal_page(Buffer& buffer);
  /// For each leaf, once.
  void reveal_leaf(const IndexShape& index, Buffer& leaf);
  [[nodiscard]] std::int64_t items_to_come() const { return work_.dead_items - items_; }

 private:
  /// Goes through the pages with work. Copies go the same way.
  struct Cursor {
    Random random;
    std::int64_t block = -1;
    std::int64_t passed = 0;
  };

  void advance(Cursor& cursor) const;
  void mark_imaged(Buffer& buffer);
  void load(PageId page, bool into_buffers);

  const StorageContext& context_;
  Table& table_;
  VacuumWork work_;
  std::int64_t pages_;
  WorkLayout layout_;
  std::int64_t run_start_;
  double leaf_share_ = 0;  // Zero: as chance has it.
  Random random_;
  Cursor ahead_;
  Cursor revealed_;
  std::int64_t item_pages_ = 0;
  std::int64_t pruned_pages_ = 0;  // Of those.
  std::int64_t changed_pages_ = 0;
  std::int64_t scanned_pages_ = 0;
  std::int64_t items_ = 0;
  std::int64_t unremovable_rows_ = 0;
};

}  // namespace pgwhatif::sim
