#include "postgres/btree.hpp"

#include <algorithm>
#include <bit>

namespace pgwhatif::sim {
namespace {

constexpr int kInnerFillfactor = 70;
constexpr int kEntryInsertBytes = 48;  // Less the entry.
constexpr int kEntryDeleteBytes = 58;
constexpr int kSplitBytes = 100;
constexpr int kHeapPagesPerDeletion = 6;
constexpr std::int64_t kMostHints = 1 << 20;
constexpr double kLeafCompressionRatio = 1.75;  // Under lz4, measured on serial int4 keys.

PageLayout inner_layout(const IndexOptions& options) {
  return {PageGeometry::leaf(options.key_width.count, kInnerFillfactor)};
}

std::vector<std::int64_t> powers_of(std::int64_t base) {
  std::vector<std::int64_t> powers{1};
  while (powers.back() < 2 * kMaxBlocks) powers.push_back(powers.back() * base);
  return powers;
}

Fork& create_leaves(const StorageContext& context, const IndexOptions& options, std::int64_t pages,
                    std::int64_t budget_pages, const Random& random) {
  const PageLayout layout{PageGeometry::leaf(options.key_width.count, options.fillfactor)};
  PageState full;
  full.live = layout.items_when_loaded();
  return context.pool.add_fork(
      {.layout = layout,
       .compression_ratio = kLeafCompressionRatio,
       .summary = PageSummary(pages, context.extent_budget(budget_pages), full, random)});
}

}  // namespace

BTree::BTree(const StorageContext& context, Heap& heap, const IndexOptions& options, Random random)
    : context_(context),
      heap_(heap),
      sequential_(options.order == IndexOrder::sequential),
      random_(random),
      salt_(random_()),
      keys_per_leaf_(
          PageGeometry::leaf(options.key_width.count, options.fillfactor).items_when_loaded()),
      fanout_(std::max(3, inner_layout(options).items_when_loaded())),
      reach_(powers_of(fanout_)),
      next_position_(heap.loaded_rows()),
      leaves_(create_leaves(context, options, next_position_ / keys_per_leaf_,
                            next_position_ / keys_per_leaf_, random.fork("leaves"))),
      split_leaves_(create_leaves(context, options, 0, leaves_.pages() / 2, random.fork("splits"))),
      inner_(context.pool.add_fork(
          {.layout = inner_layout(options), .compression_ratio = kLeafCompressionRatio})),
      hints_(std::bit_ceil<std::size_t>(
          std::clamp<std::int64_t>(leaves_.pages() / fanout_, 256, kMostHints) * 2)) {
  PageState last;
  last.live = next_position_ % keys_per_leaf_;
  last.wear = Wear::changed;
  if (last.live > 0 || leaves_.pages() == 0) context.pool.append(leaves_, last);
}

std::int64_t BTree::pages() const {
  const std::int64_t leaves = leaves_.pages() + split_leaves_.pages();
  return leaves + divide_up(leaves - 1, fanout_ - 1) + 1;
}

std::int64_t BTree::home_block(std::int64_t key) const {
  return sequential_ ? std::min(key / keys_per_leaf_, leaves_.pages() - 1)
                     : reduce(scramble(key + salt_), leaves_.pages());
}

// Split leaves take their share of the keys, chosen by a hash.
PageId BTree::leaf_of(std::int64_t key) const {
  if (const std::int64_t splits = split_leaves_.pages(); splits > 0) {
    const std::uint64_t hash = scramble(key - salt_);
    if (reduce(hash, leaves_.pages() + splits) < splits) {
      return split_leaves_.page(stable_choice(hash, splits));
    }
  }
  return leaves_.page(home_block(key));
}

int BTree::inner_levels() const {
  const std::int64_t leaves = leaves_.pages() + split_leaves_.pages();
  int levels = 0;
  while (reach_[levels] < leaves) ++levels;
  return levels;
}

// On disk, inner pages lie scattered among the leaves, so their numbers here are never adjacent.
PageId BTree::inner_page(int level, std::int64_t home) const {
  return inner_.page((home / reach_[level] * 32 + level) * 2 & (kMaxBlocks - 1));
}

// The lowest inner level counts up from the start, and those above it down from the end.
std::size_t BTree::hint_for(int level, std::int64_t home) const {
  const std::int64_t position = home / reach_[level];
  return (level == 1 ? position : -(position * 4 + level)) & (hints_.size() - 1);
}

void BTree::prefetch(std::int64_t key) const {
  for (const int level : {1, 2}) {
    prefetch_line(static_cast<const void*>(&hints_[hint_for(level, home_block(key))]));
  }
  context_.pool.prefetch(leaf_of(key));
}

void BTree::prefetch_buffers(std::int64_t key) const {
  const std::int64_t home = home_block(key);
  for (const int level : {1, 2}) Buffer::prefetch(hints_[hint_for(level, home)]);
  context_.pool.prefetch_buffer(leaf_of(key));
}

Task<Buffer*> BTree::descend(Backend& backend, std::int64_t home, PageId leaf) {
  for (int level = inner_levels(); level > 0; --level) {
    const PageId page = inner_page(level, home);
    Buffer* buffer = context_.pool.pin_if_ready(backend, page, hints_[hint_for(level, home)]);
    if (buffer == nullptr) return descend_reading(backend, level, home, leaf);
    buffer->unpin();
  }
  return context_.pool.read(backend, {leaf});
}

Task<Buffer*> BTree::descend_reading(Backend& backend, int level, std::int64_t home, PageId leaf) {
  for (; level > 0; --level) {
    const PageRequest request{inner_page(level, home)};
    Buffer* buffer = co_await context_.pool.read(backend, request);
    buffer->unpin();
  }
  const PageRequest request{leaf};
  co_return co_await context_.pool.read(backend, request);
}

void BTree::note_dead(std::int64_t key) {
  context_.pool.edit(leaf_of(key), Expect::anything, [&](PageState& leaf) {
    if (leaf.live > 0) leaf.remove_row(context_.wal.inserted(), random_);
  });
}

Task<> BTree::insert(Backend& backend, std::int64_t key, Entry entry) {
  if (entry == Entry::changed_key) {
    note_dead(key);
    key = static_cast<std::int64_t>(random_() >> 1U);
  }
  const bool appends = sequential_ && entry != Entry::same_key;
  const std::int64_t home = appends ? next_position_++ / keys_per_leaf_ : home_block(key);
  while (home >= leaves_.pages()) {
    Buffer* added = co_await context_.pool.extend(backend, leaves_);
    co_await log_new_leaf(backend, *added, home);
    added->unpin();
  }
  const PageId page = appends ? leaves_.page(home) : leaf_of(key);
  Buffer* leaf = co_await descend(backend, home, page);
  if (!leaves_.layout.fits_version(leaf->state)) co_await make_room(backend, *leaf, key);
  ++leaf->state.live;
  if (entry == Entry::same_key) leaf->state.remove_row(context_.wal.inserted() + 1, random_);
  backend.charge(backend.costs().index_insert);
  context_.log.log(backend, kEntryInsertBytes + leaves_.layout.item_bytes, *leaf);
  leaf->unpin();
}

Task<> BTree::make_room(Backend& backend, Buffer& leaf, std::int64_t key) {
  const Lsn horizon = context_.transactions.horizon();
  const int deleted =
      leaf.state.prune(leaf.state.removable_share(leaf.lsn, horizon), horizon).total();
  leaf.state.dead_pointers = 0;
  if (deleted == 0) co_return co_await split(backend, leaf, home_block(key));
  context_.log.log(backend, kEntryDeleteBytes + 2 * deleted, leaf);
  // Deletion checks the entries against the heap pages that most of them point to.
  const std::int64_t first = key / keys_per_leaf_ * keys_per_leaf_;
  const std::int64_t step = heap_.rows_per_page();
  const std::int64_t visits = std::min<std::int64_t>(
      {deleted, kHeapPagesPerDeletion, sequential_ ? divide_up(keys_per_leaf_, step) : deleted});
  for (std::int64_t visit = 0; visit < visits; ++visit) {
    const std::int64_t row = sequential_ ? first + visit * step : random_.below(heap_.key_count());
    const PageRequest request{heap_.fork().page(heap_.home_block(row))};
    Buffer* buffer = co_await context_.pool.read(backend, request);
    buffer->unpin();
  }
}

Task<> BTree::split(Backend& backend, Buffer& leaf, std::int64_t home) {
  // Halved before any wait, so that other inserters do not split the same leaf again.
  PageState half = leaf.state;
  leaf.state.live -= half.live /= 2;
  leaf.state.dead_indexed -= half.dead_indexed /= 2;
  Buffer* right = co_await context_.pool.extend(backend, split_leaves_);
  right->state.live += half.live;
  right->state.dead_indexed += half.dead_indexed;
  right->state.dead_since = half.dead_since;
  right->state.wear = std::max(right->state.wear, half.wear);
  const PageRequest request{leaves_.page(std::min(home + 1, leaves_.pages() - 1))};
  Buffer* sibling = co_await context_.pool.read(backend, request);
  context_.log.log(backend, {.bytes = kSplitBytes}, leaf, sibling);
  sibling->unpin();
  co_await log_new_leaf(backend, *right, home);
  right->unpin();
}

/// Logs a new leaf's entries, and its link in the parent.
Task<> BTree::log_new_leaf(Backend& backend, Buffer& leaf, std::int64_t home) {
  const PageRequest request{inner_page(1, home)};
  Buffer* parent = co_await context_.pool.read(backend, request);
  const int entries = std::max<int>(leaf.state.items(), keys_per_leaf_ / 9);
  context_.log.log(backend, {.bytes = kSplitBytes + entries * leaves_.layout.item_bytes}, leaf,
                   parent);
  parent->unpin();
}

}  // namespace pgwhatif::sim
