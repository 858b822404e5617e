// Which pages Linux keeps in memory: the active and inactive lists of mm/vmscan.c, with the
// refault detection of mm/workingset.c. Left out: the multi-generation LRU, and large folios.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/fifo.hpp"
#include "core/large_array.hpp"
#include "core/page.hpp"
#include "core/random.hpp"
#include "kernel/page_map.hpp"

namespace pgwhatif::sim {

class PageLists {
 public:
  /// `expected` sizes the tables: the most pages that are likely to be cached at once.
  PageLists(std::int64_t capacity, std::int64_t expected, Random random);

  [[nodiscard]] std::int64_t capacity() const { return capacity_; }
  [[nodiscard]] std::int64_t size() const { return inactive_size_ + active_size_ + unlisted_; }
  void set_capacity(std::int64_t pages);
  void add_file(std::int64_t pages) { map_.add_file(pages); }

  /// Null if absent. The pointer holds until a page is added or removed.
  [[nodiscard]] CachedPage* find(PageId page) const { return map_.find(page); }
  void prefetch(PageId page) const { map_.prefetch(page); }
  void prefetch_for_read(PageId page) const;

  /// Adds an absent page that is being read, as active if it was evicted only recently.
  void add_read(PageId page, CachedPage flags);
  /// Adds an absent page whose past does not count, such as one that is being overwritten.
  void add(PageId page, CachedPage flags);
  /// folio_mark_accessed: the second read promotes a page.
  void mark_accessed(PageId page, CachedPage& entry);
  /// Frees the page if reclaim was only waiting for it to be written.
  void end_writeback(PageId page);
  void remove(PageId page, CachedPage& entry);

  /// Pages of a log are written once and leave in order, so they are counted rather than named.
  void add_log_pages(std::int64_t count);
  [[nodiscard]] std::int64_t log_pages() const { return log_pages_; }

  /// Called when reclaim finds only unwritten dirty pages in a batch.
  std::function<void()> on_dirty_batch = [] {};

 private:
  void make_room();
  void deactivate(std::int64_t scanned);
  bool reclaim_batch();
  void evict(PageId page, CachedPage& entry);
  [[nodiscard]] std::int64_t shadow_index(PageId page) const;
  [[nodiscard]] std::uint32_t shadow_for(PageId page) const;

  std::int64_t capacity_;
  Random random_;
  PageMap map_;
  // A page that moves or leaves stays in its old ring, and is skipped when it comes up.
  Fifo<PageId> inactive_;
  Fifo<PageId> active_;
  std::int64_t inactive_size_ = 0;
  std::int64_t active_size_ = 0;
  std::int64_t unlisted_ = 0;
  std::int64_t log_pages_ = 0;
  double deactivation_owed_ = 0;

  // When each recently evicted page left, by a clock of evictions and activations.
  LargeArray<std::uint32_t> shadows_;
  bool evicted_any_ = false;
  int shadow_clock_shift_;
  std::int64_t age_ = 0;
  std::int64_t last_refault_age_ = -kMaxBlocks;
};

}  // namespace pgwhatif::sim
