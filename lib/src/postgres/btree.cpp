#include "postgres/btree.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "access/server_rules.hpp"
#include "access/wal_sizes.hpp"

namespace pgwhatif::sim {
namespace {

constexpr int kHeapPagesPerDeletion = 6;  // BOTTOMUP_MAX_NBLOCKS
constexpr std::size_t kRememberedPlaces = 256;
constexpr std::int64_t kMostHints = 1 << 20;

PageLayout inner_layout(const IndexShape& shape) {
  return {PageGeometry::leaf(shape.options.key_width.count, kInnerFillfactor)};
}

std::vector<std::int64_t> powers_of(std::int64_t base) {
  std::vector<std::int64_t> powers{1};
  while (powers.back() < 2 * kMaxBlocks) powers.push_back(powers.back() * base);
  return powers;
}

std::vector<double> reciprocals_of(const std::vector<std::int64_t>& values) {
  std::vector<double> reciprocals;
  reciprocals.reserve(values.size());
  for (const std::int64_t value : values) reciprocals.push_back(1 / static_cast<double>(value));
  return reciprocals;
}

int levels_above(std::int64_t leaves, const std::vector<std::int64_t>& reach) {
  int levels = 0;
  while (reach[levels] < leaves) ++levels;
  return levels;
}

Fork& create_leaves(const StorageContext& context, const IndexShape& shape, const Heap& heap,
                    const Random& random) {
  const std::int64_t last = heap.shape().partitions.last();
  const std::int64_t full_pages = shape.leaves() - 1;
  PageState page;
  page.live = shape.entries_per_leaf;
  Fork& fork = context.pool.add_fork(
      {.layout = {shape.leaf},
       .compression_ratio = kLeafCompressionRatio,
       .logged = heap.fork().logged,
       .summary = PageSummary(full_pages, context.extent_budget(full_pages), page, random)});
  page.live = nearest(shape.entries_in(last)) - (shape.leaves_in(last) - 1) * page.live;
  page.wear = Wear::changed;
  context.pool.append(fork, page);
  return fork;
}

PageState take_half(PageState& leaf) {
  PageState half = leaf;
  leaf.live -= half.live /= 2;
  leaf.dead_indexed -= half.dead_indexed /= 2;
  leaf.dead_hot -= half.dead_hot /= 2;
  return half;
}

}  // namespace

BTree::BTree(const StorageContext& context, Heap& heap, const IndexShape& shape, Random random)
    : Index(shape),
      context_(context),
      heap_(heap),
      random_(random),
      read_heat_(shape.options.heat, false, shape.leaves()),
      write_heat_(shape.options.heat, true, shape.leaves()),
      latest_places_(read_heat_ || write_heat_ ? kRememberedPlaces : 0),
      fanout_(std::max(3, inner_layout(shape).items_when_loaded())),
      reach_(powers_of(fanout_)),
      per_leaf_(reciprocals_of(reach_)),
      full_levels_(levels_above(shape.leaves_in(0), reach_)),
      older_leaves_(shape.first_leaf(heap.shape().partitions.last())),
      chain_(shape.leaves()),
      leaves_(create_leaves(context, shape, heap, random.fork("leaves"))),
      inner_(context.pool.add_fork({.layout = inner_layout(shape),
                                    .compression_ratio = kLeafCompressionRatio,
                                    .logged = leaves_.logged})),
      hints_(std::bit_ceil<std::size_t>(
          std::clamp<std::int64_t>(leaves_.pages() / fanout_, 256, kMostHints) * 2)) {
  count_levels();
}

std::int64_t BTree::pages() const {
  const auto with_inner_pages = [this](std::int64_t leaves) {
    return leaves + divide_up(leaves - 1, fanout_ - 1) + 1;
  };
  const std::int64_t last = heap_.shape().partitions.last();
  return last * with_inner_pages(shape_.leaves_in(0)) +
         with_inner_pages(leaves_.pages() - shape_.first_leaf(last));
}

void BTree::count_levels() { last_levels_ = levels_above(leaves_.pages() - older_leaves_, reach_); }

/// The leaf's position under the inner pages, of which each partition has its own.
std::int64_t BTree::position_of(double place) const {
  const std::int64_t home = chain_.home_of(place);
  if (older_leaves_ == 0) return home;
  const std::int64_t partition = shape_.partition_of_leaf(home);
  return partition * reach_[full_levels_] + home - shape_.first_leaf(partition);
}

// On disk, inner pages lie scattered among the leaves, so their numbers here are never adjacent.
// In the hints, the lowest inner level counts up from the start, and those above it from the end.
BTree::InnerPage BTree::inner_page(int level, std::int64_t position) const {
  const auto number =
      static_cast<std::int64_t>((static_cast<double>(position) + 0.5) * per_leaf_[level]);
  return {inner_.page((number * 32 + level) * 2 & (kMaxBlocks - 1)),
          (level == 1 ? number : -(number * 4 + level)) & (hints_.size() - 1)};
}

void BTree::prefetch(std::int64_t key) const {
  const double place = shape_.place_of(key, growth());
  prefetch_line(static_cast<const void*>(&hints_[inner_page(1, position_of(place)).hint]));
  context_.pool.prefetch(leaves_.page(std::min(chain_.home_of(place), leaves_.pages() - 1)));
}

void BTree::prefetch_buffers(std::int64_t key) const {
  const double place = shape_.place_of(key, growth());
  const std::int64_t position = position_of(place);
  for (const int level : {1, 2}) Buffer::prefetch(hints_[inner_page(level, position).hint]);
  context_.pool.prefetch_buffer(leaves_.page(chain_.home_of(place)));
}

Task<Buffer*> BTree::descend(Backend& backend, double place) {
  const std::int64_t position = position_of(place);
  for (int level = inner_levels(place); level > 0; --level) {
    const InnerPage inner = inner_page(level, position);
    Buffer* buffer = context_.pool.pin_if_ready(backend, inner.page, hints_[inner.hint]);
    if (buffer == nullptr) return descend_reading(backend, level, place);
    buffer->unpin();
  }
  return context_.pool.read(backend, {leaf_at(place)});
}

Task<Buffer*> BTree::descend_reading(Backend& backend, int level, double place) {
  for (; level > 0; --level) {
    const PageRequest request{inner_page(level, position_of(place)).page};
    Buffer* buffer = co_await context_.pool.read(backend, request);
    buffer->unpin();
  }
  const PageRequest request{leaf_at(place)};
  co_return co_await context_.pool.read(backend, request);
}

int BTree::kill(Backend& backend, Buffer& leaf, std::int64_t entries) {
  PageState& state = leaf.state;
  const double share = entries >= state.live ? 1 : static_cast<double>(entries) / state.live;
  const auto met = static_cast<int>(random_.round(state.dead_indexed * share));
  if (met == 0) return 0;
  const double removable = state.removable_share(leaf.lsn, context_.transactions.horizon());
  if (const auto killed = static_cast<int>(random_.round(met * removable)); killed > 0) {
    state.dead_indexed -= killed;
    state.dead_hot += killed;
    context_.log.dirty_by_hint(backend, leaf);
  }
  return met;
}

/// A key that was just used is on the same leaf again.
double BTree::place_by_heat(const Heat& heat, std::int64_t key) {
  KeyPlace& latest = latest_places_[scramble(key) % kRememberedPlaces];
  if (latest.key != key) latest = {key, heat.draw(random_) * static_cast<double>(shape_.leaves())};
  return latest.place;
}

double BTree::insert_place(std::int64_t key, Entry entry) {
  if (write_heat_ && entry != Entry::changed_key) return place_by_heat(write_heat_, key);
  if (write_heat_) return write_heat_.draw(random_) * static_cast<double>(shape_.leaves());
  if (entry != Entry::changed_key) return shape_.place_of(key, growth());
  // A column that follows the order of insertion is a time or a counter, so its new values do too.
  return shape_.in_order(key) ? shape_.right_edge(growth())
                              : shape_.place_beside(key, random_.uniform());
}

/// Once keys change, a row's entry is no longer where it was loaded.
double BTree::place_of_old_entry(std::int64_t key) {
  if (key_changes_ == 0 || write_heat_) return insert_place(key, Entry::same_key);
  if (!shape_.in_order(key)) return shape_.place_beside(key, random_.uniform());
  const double loaded_place = shape_.place_of(key, growth());
  if (context_.pool.peek(leaf_at(loaded_place), random_).live >
      random_.below(shape_.entries_per_leaf))
    return loaded_place;
  // It was moved to the right edge, about as many changes ago as there are rows that change.
  const double moved = std::min(rekeyed_, heap_.statistics.live_rows) * shape_.leaves_per_entry;
  return std::max(loaded_place, shape_.right_edge(growth()) - moved * random_.uniform());
}

void BTree::note_dead(std::int64_t key) {
  latest_dead_[deaths_++ % latest_dead_.size()] = key;
  note_dead_at(place_of_old_entry(key));
}

void BTree::note_dead_at(double place) {
  // A split halves the counts and not the very keys, so the entry may be in another piece.
  const auto home = static_cast<double>(chain_.home_of(place));
  for (double next = home; next <= home + 1;) {
    bool found = false;
    context_.pool.edit(leaf_at(place), Expect::anything, [&](PageState& leaf) {
      found = leaf.live > 0;
      if (found) leaf.remove_row(context_.wal.inserted(), random_);
    });
    if (found || next == home + 1) return;
    place = std::exchange(next, chain_.leaf_at(next).end);
  }
}

Task<> BTree::insert(Backend& backend, std::int64_t key, Entry entry) {
  if (entry == Entry::same_key) latest_dead_[deaths_++ % latest_dead_.size()] = key;
  if (entry == Entry::changed_key) note_dead(key);
  const double place = insert_place(key, entry);
  if (entry == Entry::changed_key) {
    ++key_changes_;
    if (shape_.in_order(key) && !write_heat_) ++rekeyed_;
  }
  return add(backend, place, 1, entry, inner_.layout.item_bytes);
}

Task<> BTree::add(Backend& backend, double place, int entries, Entry entry, double bytes) {
  while (place >= static_cast<double>(chain_.end())) {
    Buffer* added = co_await new_leaf(backend);
    chain_.append(block_of(added->page));
    co_await log_new_leaf(backend, *added, place);
    added->unpin();
  }
  Buffer* leaf = co_await descend(backend, place);
  if (!leaves_.layout.fits_version(leaf->state)) co_await make_room(backend, *leaf, place, entry);
  leaf->state.live += entries;
  if (entry == Entry::same_key || entry == Entry::undone) {
    leaf->state.remove_row(context_.wal.inserted() + 1, random_);
  }
  backend.charge(backend.costs().index_insert);
  context_.log.log(backend, wal_size::kEntryInsert + static_cast<int>(bytes), *leaf);
  leaf->unpin();
}

// A pass gives up if the first heap page that it checks has no dead row. That takes a row whose
// versions are on two pages, either of which may be checked, and no page with several such rows.
bool BTree::bottom_up_pass_fails() {
  const TableStatistics& table = heap_.statistics;
  const double at_home = std::exp(-static_cast<double>(table.moves) / (table.live_rows + 1.0));
  return random_.chance(table.moving_share / 2 * (1 - shape_.correlation * at_home));
}

// _bt_delete_or_dedup_one_page. Entries that nobody has killed go only if the new one is a
// duplicate.
Task<> BTree::make_room(Backend& backend, Buffer& leaf, double place, Entry entry) {
  PageState& state = leaf.state;
  const Lsn horizon = context_.transactions.horizon();
  const double removable = state.dead_indexed * state.removable_share(leaf.lsn, horizon);
  const bool duplicate = entry == Entry::same_key || entry == Entry::restored_key;
  // A bottom-up pass first sorts the leaf's row addresses.
  if (state.dead_hot == 0 && duplicate)
    backend.charge(
        scaled(backend.costs().comparison, state.items() * std::log2(state.items() + 1)));
  if (state.dead_hot == 0 && (!duplicate || removable < 1 || bottom_up_pass_fails())) {
    return split(backend, leaf, place);
  }

  // Every entry that points to one of the heap pages that are checked is tested as well.
  const double all_pages = shape_.heap_pages_of(shape_.entries_per_leaf);
  const double wanted =
      state.dead_hot > 0 ? state.dead_hot : std::min<double>(removable, kHeapPagesPerDeletion);
  const double checked = std::min(wanted, all_pages);
  const double found = std::max(state.dead_hot > 0 ? 0 : wanted, removable * checked / all_pages);
  const auto unkilled = static_cast<int>(found);
  state.dead_indexed -= unkilled;
  if (unkilled > 0 && nearest(removable) == unkilled) state.dead_since = horizon + 1;
  return remove_entries(backend, leaf, std::exchange(state.dead_hot, 0) + unkilled,
                        static_cast<int>(checked));
}

Task<> BTree::remove_entries(Backend& backend, Buffer& leaf, int entries, int heap_pages) {
  context_.log.log(backend, wal_size::kEntryDelete + 2 * entries, leaf);
  const std::int64_t keys = heap_.key_count();
  const std::int64_t samples = std::clamp<std::int64_t>(deaths_, 1, latest_dead_.size());
  const std::int64_t latest =
      latest_dead_[(deaths_ + latest_dead_.size() - 1) % latest_dead_.size()];
  for (int page = 0; page < heap_pages; ++page) {
    // Entries in order point to the pages around the row that died last. Others point to rows
    // like those that have died lately: within a hundredth of the table of one.
    const std::int64_t row =
        random_.chance(shape_.correlation)
            ? latest - latest % shape_.entries_per_leaf + heap_.shape().first_key_on(page)
            : latest_dead_[random_.below(samples)] + random_.below(keys / 50 + 1) - keys / 100;
    const std::int64_t block = heap_.home_block(std::max<std::int64_t>(0, std::min(row, keys - 1)));
    const PageRequest request{heap_.fork().page(block)};
    Buffer* buffer = co_await context_.pool.read(backend, request);
    buffer->unpin();
  }
}

Task<> BTree::split(Backend& backend, Buffer& leaf, double place) {
  // Halved before any wait, so that other inserters do not split the same leaf again.
  const PageState half = take_half(leaf.state);
  Buffer* right = co_await new_leaf(backend);
  right->state = half;
  const PageRequest request{leaf_at(chain_.leaf_at(place).end)};
  chain_.split(place, block_of(right->page));
  Buffer* sibling = co_await context_.pool.read(backend, request);
  context_.log.log(backend, {.bytes = wal_size::kSplit}, leaf, sibling);
  sibling->unpin();
  co_await log_new_leaf(backend, *right, place);
  right->unpin();
}

void BTree::split_instantly(std::int64_t block) {
  PageState half;
  context_.pool.edit(leaves_.page(block), Expect::unsettled,
                     [&](PageState& leaf) { half = take_half(leaf); });
  chain_.split(static_cast<double>(block), leaves_.pages());
  context_.pool.append(leaves_, half);
  count_levels();
}

Task<Buffer*> BTree::new_leaf(Backend& backend) {
  if (reusable_.empty()) {
    Buffer* added = co_await context_.pool.extend(backend, leaves_);
    count_levels();
    co_return added;
  }
  const PageRequest request{leaves_.page(reusable_.back())};
  reusable_.pop_back();
  Buffer* buffer = co_await context_.pool.read(backend, request);
  context_.pool.initialise(*buffer);
  co_return buffer;
}

/// Logs a new leaf's entries, and its link in the parent.
Task<> BTree::log_new_leaf(Backend& backend, Buffer& leaf, double place) {
  const PageRequest request{parent_at(place)};
  Buffer* parent = co_await context_.pool.read(backend, request);
  const int entries = std::max<int>(leaf.state.items(), shape_.entries_per_leaf / 9);
  const double each = std::max<double>(leaves_.layout.item_bytes, 1);
  context_.log.log(backend, {.bytes = wal_size::kSplit + static_cast<int>(entries * each)}, leaf,
                   parent);
  parent->unpin();
}

bool BTree::is_empty(std::int64_t home) {
  for (auto place = static_cast<double>(home); place < static_cast<double>(home + 1);
       place = chain_.leaf_at(place).end) {
    if (context_.pool.peek(leaf_at(place), random_).items() > 0) return false;
  }
  return true;
}

// _bt_pagedel. A deleted leaf may still be on some scan's way, so it is reused a VACUUM later.
Task<> BTree::clean_up(Backend& backend) {
  reusable_.insert(reusable_.end(), deleted_.begin(), deleted_.end());
  deleted_.clear();
  // The right edge always stays. A leaf with stragglers stays too, but holds up no other.
  for (std::int64_t home = chain_.first(); home + 1 < chain_.end(); ++home) {
    const bool empty = is_empty(home);
    if (!empty && (home + 2 == chain_.end() || !is_empty(home + 1))) break;
    for (auto place = static_cast<double>(home); empty && place < static_cast<double>(home + 1);
         place = chain_.leaf_at(place).end) {
      deleted_.push_back(chain_.block_at(place));
      if (leaves_.logged) context_.wal.insert(backend, {.bytes = wal_size::kUnlink});
    }
    chain_.drop_first_home();
  }
  return context_.wal.make_room(backend);
}

}  // namespace pgwhatif::sim
