#include "postgres/reported_work.hpp"

#include <algorithm>
#include <cmath>

#include "postgres/visibility_scan.hpp"

namespace pgwhatif::sim {
namespace {

/// What falls to place `number`, if `total` is dealt out evenly to so many `places`.
int dealt(std::int64_t total, std::int64_t places, std::int64_t number) {
  const auto up_to = [&](std::int64_t end) {
    return static_cast<__int128_t>(total) * end / places;
  };
  return static_cast<int>(up_to(number + 1) - up_to(number));
}

}  // namespace

ReportedWork::ReportedWork(const StorageContext& context, Table& table, const VacuumWork& work,
                           Random random)
    : context_(context),
      table_(table),
      work_(work),
      pages_(table.heap().loaded_pages()),
      layout_(work, pages_),
      run_start_(pages_ - layout_.run_pages),
      random_(random),
      ahead_{random.fork("places")},
      revealed_(ahead_) {
  advance(ahead_);
  advance(revealed_);
  const std::int64_t leaves = table.shape().pages() - table.shape().heap_pages();
  if (leaves > 0)
    leaf_share_ = std::min(1.0, static_cast<double>(work.changed_index_pages) / leaves);
}

void ReportedWork::advance(Cursor& cursor) const {
  const std::int64_t scattered = layout_.pages_with_work - layout_.work_in_run;
  const bool in_run = cursor.passed >= scattered;
  const std::int64_t left = (in_run ? layout_.pages_with_work : scattered) - cursor.passed++;
  if (left <= 0) {
    cursor.block = kMaxBlocks;
    return;
  }
  const std::int64_t from = std::max(cursor.block + 1, in_run ? run_start_ : 0);
  const std::int64_t room = (in_run ? pages_ : run_start_) - from;
  const double gap =
      left >= room ? 0
                   : cursor.random.exponential() / -std::log1p(-static_cast<double>(left) / room);
  cursor.block = from + static_cast<std::int64_t>(std::clamp<double>(room - left, 0, gap));
}

std::int64_t ReportedWork::next_required(std::int64_t block) {
  while (ahead_.block < block) advance(ahead_);
  const std::int64_t run = std::min(run_start_, pages_ - work_.empty_pages);
  return run == pages_ || block >= pages_ ? ahead_.block
                                          : std::min(ahead_.block, std::max(block, run));
}

void ReportedWork::load(PageId page, bool into_buffers) {
  BufferPool& pool = context_.pool;
  if (into_buffers && pool.find(page) == nullptr && pool.used() < pool.size() * 9 / 10) {
    pool.install(page).dirty = random_.chance(work_.dirty_share);
    return;
  }
  PageLists& cached = context_.cache.lists();
  if ((into_buffers || work_.in_page_cache) && cached.find(page) == nullptr &&
      cached.size() < cached.capacity())
    cached.add(page, 0);
}

// The newest part of each relation is the likeliest to be in use.
void ReportedWork::load_caches() {
  if (work_.cached_share == 0 && !work_.in_page_cache) return;
  for (const Fork* fork : table_.forks()) {
    if (fork == &table_.heap().fork() || work_.dead_items == 0) continue;
    for (std::int64_t block = 0; block < fork->pages(); ++block)
      load(fork->page(block), block >= (1 - work_.cached_share) * fork->pages());
  }
  const double uncached =
      (1 - work_.cached_share) * std::max(work_.scanned_pages, layout_.pages_with_work);
  ReportedWork copy = *this;
  VisibilityScan scan(
      context_.pool, table_.heap().fork(), {0, pages_},
      [&copy](std::int64_t block) { return copy.next_required(block); }, false, random_);
  for (std::int64_t count = 0; const std::optional<PageRequest> request = scan(); ++count)
    load(request->page, static_cast<double>(count) >= uncached && work_.cached_share > 0);
}

void ReportedWork::mark_imaged(Buffer& buffer) {
  // One past redo would mean a page that is new.
  if (random_.chance(work_.imaged_share) && context_.wal.inserted() > context_.wal.redo() + 1)
    buffer.lsn = std::max(buffer.lsn, context_.wal.redo() + 2);
}

ReportedWork::Found ReportedWork::reveal_page(Buffer& buffer) {
  const std::int64_t block = block_of(buffer.page);
  Found found{.left_empty = block >= pages_ - work_.empty_pages && block < pages_};
  if (work_.unremovable_rows > 0) {
    const std::int64_t places =
        std::max({work_.scanned_pages, layout_.pages_with_work, std::int64_t{1}});
    const std::int64_t left = work_.unremovable_rows - unremovable_rows_;
    found.unremovable_rows = static_cast<int>(
        block + 1 == pages_ ? left
                            : std::min<std::int64_t>(
                                  left, dealt(work_.unremovable_rows, places, scanned_pages_++)));
    unremovable_rows_ += found.unremovable_rows;
  }
  if (block != revealed_.block) return found;
  const bool has_items =
      dealt(work_.dead_item_pages, layout_.pages_with_work, revealed_.passed - 1) > 0;
  advance(revealed_);
  const int items = has_items ? dealt(work_.dead_items, work_.dead_item_pages, item_pages_) : 0;
  const bool changes =
      !has_items || dealt(layout_.pruned_item_pages, work_.dead_item_pages, item_pages_) > 0;
  // Rows beyond the items were HOT versions, which may lie on any page that changes.
  const std::int64_t with_items =
      layout_.pruned_item_pages > 0 ? std::min(work_.dead_rows, work_.dead_items) : 0;
  const int rows =
      (changes ? dealt(work_.dead_rows - with_items, work_.changed_pages, changed_pages_) : 0) +
      (changes && has_items ? dealt(with_items, layout_.pruned_item_pages, pruned_pages_++) : 0);
  found.freezes = changes && dealt(work_.frozen_pages, work_.changed_pages, changed_pages_) > 0;
  item_pages_ += has_items ? 1 : 0;
  changed_pages_ += changes ? 1 : 0;
  items_ += items;

  PageState& state = buffer.state;
  const int indexed = std::min(rows, items);
  // Where the dead rows are many, few others are left.
  const PageLayout& layout = table_.heap().fork().layout;
  const auto capacity =
      static_cast<int>(layout.usable_bytes / (layout.item_bytes + PageLayout::kPointerBytes));
  state.live = std::min<int>(state.live, std::max(1, capacity - std::max(rows, items)));
  state.dead_indexed += indexed;
  state.dead_hot += rows - indexed;
  state.dead_pointers += items - indexed;
  state.dead_since = 0;
  state.wear = std::max(state.wear, changes ? Wear::unhinted : Wear::unsettled);
  table_.heap().count_dead(block, std::max(rows, items));
  mark_imaged(buffer);
  return found;
}

void ReportedWork::reveal_leaf(const IndexShape& index, Buffer& leaf) {
  const double entries = static_cast<double>(work_.dead_items) * index.options.row_share *
                         index.options.keys_per_row / static_cast<double>(index.leaves());
  const double share = leaf_share_ > 0 ? leaf_share_ : leaves_hit(1, entries);
  const bool in_a_row = lie_in_a_row(share, entries);
  if (entries == 0 ||
      !(in_a_row ? block_of(leaf.page) < share * index.leaves() : random_.chance(share)))
    return;
  PageState& state = leaf.state;
  const auto dead = static_cast<int>(std::min<std::int64_t>(
      std::max<std::int64_t>(1, random_.round(entries / share)), state.live));
  // A leaf that is emptied costs a whole image too: that of its neighbour, when it is unlinked.
  if (dead < state.live) state.live -= dead;
  state.dead_indexed += dead;
  state.dead_since = 0;
  state.wear = std::max(state.wear, Wear::unsettled);
  mark_imaged(leaf);
}

}  // namespace pgwhatif::sim
