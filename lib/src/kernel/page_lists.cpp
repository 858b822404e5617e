#include "kernel/page_lists.hpp"

#include <algorithm>
#include <bit>

#include "core/reclaim_rules.hpp"

namespace pgwhatif::sim {
namespace {

using namespace page_flag;

constexpr PageId kLogPage = 0;
constexpr std::int64_t kBatchPages = 16;  // SWAP_CLUSTER_MAX
constexpr std::uint32_t kShadowClockMask = 0xffff;

}  // namespace

PageLists::PageLists(std::int64_t capacity, std::int64_t expected, Random random)
    : capacity_(capacity),
      random_(random),
      map_(expected),
      inactive_(expected + expected / 8),
      active_(expected / 4),
      shadows_(expected * 3 / 2 + 1),
      shadow_clock_shift_(std::max<int>(0, std::bit_width<std::uint64_t>(capacity) - 10)) {}

void PageLists::set_capacity(std::int64_t pages) {
  capacity_ = pages;
  make_room();
}

std::int64_t PageLists::shadow_index(PageId page) const {
  return reduce(spread(page), shadows_.size());
}

std::uint32_t PageLists::shadow_for(PageId page) const {
  const auto tag = static_cast<std::uint32_t>(spread(page)) | (1U << 16U);
  return tag | (static_cast<std::uint32_t>(age_ >> shadow_clock_shift_) & kShadowClockMask);
}

void PageLists::prefetch_for_read(PageId page) const {
  prefetch(page);
  if (evicted_any_) shadows_.prefetch(shadow_index(page));
}

void PageLists::add(PageId page, CachedPage flags) {
  make_room();
  map_.insert(page, flags);
  const bool active = (flags & kActive) != 0;
  (active ? active_ : inactive_).push(page);
  ++(active ? active_size_ : inactive_size_);
}

void PageLists::add_read(PageId page, CachedPage flags) {
  const std::uint32_t then = evicted_any_ ? shadows_[shadow_index(page)] : 0;
  const std::uint32_t now = shadow_for(page);
  const std::int64_t distance = std::int64_t{(now - then) & kShadowClockMask}
                                << shadow_clock_shift_;
  if ((now ^ then) <= kShadowClockMask && distance <= active_size_) {
    flags |= kActive;
    last_refault_age_ = ++age_;
  }
  add(page, flags);
}

void PageLists::add_log_pages(std::int64_t count) {
  for (std::int64_t page = 0; page < count; ++page) inactive_.push(kLogPage);
  inactive_size_ += count;
  log_pages_ += count;
  make_room();
}

void PageLists::mark_accessed(PageId page, CachedPage& entry) {
  if ((entry & (kReferenced | kActive | kReclaim)) != kReferenced) {
    entry |= kReferenced;
    return;
  }
  entry ^= kReferenced | kActive;
  --inactive_size_;
  ++active_size_;
  ++age_;
  active_.push(page);
}

void PageLists::end_writeback(PageId page) {
  CachedPage* entry = find(page);
  if (entry == nullptr) return;
  *entry &= ~kWriteback;
  if ((*entry & (kReclaim | kDirty)) == kReclaim) evict(page, *entry);
}

void PageLists::remove(PageId page, CachedPage& entry) {
  if ((entry & kReclaim) != 0) {
    --unlisted_;
  } else {
    --((entry & kActive) != 0 ? active_size_ : inactive_size_);
  }
  map_.erase(page, entry);
}

void PageLists::evict(PageId page, CachedPage& entry) {
  ++age_;
  evicted_any_ = true;
  shadows_[shadow_index(page)] = shadow_for(page);
  remove(page, entry);
}

void PageLists::make_room() {
  while (size() >= capacity_ && reclaim_batch()) {
  }
}

// The active list ages when it has crowded out the inactive one, and also for as long as refaults
// suggest a changing working set. Both lists are then scanned in proportion to their lengths.
void PageLists::deactivate(std::int64_t scanned) {
  const double ratio = active_list_ratio(size());
  const bool refaulting =
      age_ - last_refault_age_ < capacity_ / 50 && random_.chance(kPassesThatSeeRefaults);
  if (!refaulting && inactive_size_ * ratio >= active_size_) return;
  deactivation_owed_ += static_cast<double>(scanned * active_size_) / (inactive_size_ + 1);
  for (; deactivation_owed_ >= 1 && !active_.empty(); --deactivation_owed_) {
    if (active_.size() > kBatchPages) prefetch(active_[kBatchPages]);
    const PageId page = active_.pop();
    CachedPage* entry = find(page);
    if (entry == nullptr || (*entry & kActive) == 0) continue;
    *entry &= ~kActive;
    --active_size_;
    ++inactive_size_;
    inactive_.push(page);
  }
  deactivation_owed_ = std::min(deactivation_owed_, 1.0);
}

bool PageLists::reclaim_batch() {
  // A pass scans 1/4096 of the list in whole batches, and ends on a short one.
  const bool last_of_pass = random_.below((inactive_size_ >> 16) + 1) == 0;
  const std::int64_t batch = last_of_pass ? 1 + random_.below(kBatchPages) : kBatchPages;
  deactivate(batch);
  inactive_.prefetch(2 * kBatchPages + 8);
  inactive_.prefetch(3 * kBatchPages);
  std::int64_t taken = 0;
  std::int64_t dirty = 0;
  std::int64_t locked = 0;
  while (taken < batch && !inactive_.empty()) {
    if (inactive_.size() > kBatchPages && inactive_[kBatchPages] != kLogPage) {
      prefetch(inactive_[kBatchPages]);
      shadows_.prefetch(shadow_index(inactive_[kBatchPages]));
    }
    const PageId page = inactive_.pop();
    if (page == kLogPage) {
      --inactive_size_;
      --log_pages_;
      ++age_;
      ++taken;
      continue;
    }
    CachedPage* entry = find(page);
    if (entry == nullptr || (*entry & (kActive | kReclaim)) != 0) continue;
    ++taken;
    if ((*entry & kReading) != 0) {
      ++locked;
      inactive_.push(page);
    } else if ((*entry & (kDirty | kWriteback)) != 0) {
      dirty += (*entry & kWriteback) == 0 ? 1 : 0;
      *entry |= kReclaim;
      --inactive_size_;
      ++unlisted_;
    } else {
      evict(page, *entry);
    }
  }
  if (taken > 0 && dirty == taken) on_dirty_batch();
  return taken > locked;
}

}  // namespace pgwhatif::sim
