#include "postgres/heap.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

// Sizes of WAL records, less the row that some of them carry.
constexpr int kInsertBytes = 55;
constexpr int kUpdateInPlaceBytes = 72;  // With a few changed bytes; the rest is left out.
constexpr int kUpdateBytes = 74;
constexpr int kDeleteBytes = 54;
constexpr int kLockBytes = 54;
constexpr int kPruneBytes = 56;

Fork& create_fork(const StorageContext& context, const TableOptions& options, std::int64_t pages,
                  const Random& random) {
  const PageLayout layout{PageGeometry::heap(options.row_width.count, options.fillfactor)};
  PageState full;
  full.live = layout.items_when_loaded();
  return context.pool.add_fork(
      {.layout = layout,
       .compression_ratio = options.compression_ratio,
       .summary = PageSummary(pages, context.extent_budget(pages), full, random.fork("pages"))});
}

}  // namespace

Heap::Heap(const StorageContext& context, int number, const TableOptions& options, Random random)
    : statistics{.live_rows = options.rows},
      context_(context),
      number_(number),
      row_width_(static_cast<int>(std::min(options.row_width.count, kPageSize))),
      random_(random),
      rows_per_page_(PageGeometry::heap(row_width_, options.fillfactor).items_when_loaded()),
      loaded_rows_(options.rows),
      loaded_pages_(options.rows / rows_per_page_),
      key_count_(options.rows),
      fork_(create_fork(context, options, loaded_pages_, random)) {
  PageState last;
  last.live = options.rows % rows_per_page_;
  last.wear = Wear::changed;
  if (last.live == 0 && loaded_pages_ > 0) return;
  context.pool.append(fork_, last);
  ++loaded_pages_;
}

std::int64_t Heap::home_block(std::int64_t key) const {
  if (key < loaded_rows_) return key / rows_per_page_;
  const double share = (static_cast<double>(key - loaded_rows_) + 0.5) /
                       static_cast<double>(std::max(key + 1, key_count_) - loaded_rows_);
  const std::int64_t added = fork_.pages() - loaded_pages_;
  return added == 0 ? loaded_pages_ - 1 : loaded_pages_ + static_cast<std::int64_t>(share * added);
}

PageId Heap::page_of(std::int64_t key) const {
  const std::int64_t home = home_block(key);
  if (moved_to_new_pages_ + moved_to_old_pages_ == 0) return fork_.page(home);
  const double moved = fork_.summary->moved_rows_per_page(home);
  if (moved == 0) return fork_.page(home);
  const std::uint64_t hash = scramble(key);
  if (to_unit(hash) * static_cast<double>(std::min(rows_per_page_, key_count_)) >= moved) {
    return fork_.page(home);
  }
  const std::int64_t added = fork_.pages() - loaded_pages_;
  const std::uint64_t place = scramble(hash);
  if (added > 0 &&
      reduce(place, moved_to_new_pages_ + moved_to_old_pages_) >= moved_to_old_pages_) {
    return fork_.page(loaded_pages_ + stable_choice(hash, added));
  }
  return fork_.page(stable_choice(hash, loaded_pages_));
}

int Heap::prune(Buffer& buffer) {
  const Lsn horizon = context_.transactions.horizon();
  const PageState::Pruned pruned =
      buffer.state.prune(buffer.state.removable_share(buffer.lsn, horizon), horizon);
  statistics.dead_rows -= pruned.hot;
  return pruned.total();
}

void Heap::tidy(Backend& backend, Buffer& buffer) {
  const bool worth_pruning =
      buffer.state.dead() > 0 && buffer.pins == 1 && fork_.layout.nearly_full(buffer.state);
  const int pruned = worth_pruning ? prune(buffer) : 0;
  if (buffer.lsn <= context_.wal.flushed()) context_.log.set_hints(backend, buffer);
  if (pruned == 0) return;
  backend.charge(backend.costs().row_write);
  context_.log.log(backend, kPruneBytes + 2 * pruned, buffer);
}

WalRecord Heap::row_record(int overhead, bool carries_row) const {
  return {.kind = RecordKind::row_change,
          .bytes = overhead + (carries_row ? row_width_ : 0),
          .row_bytes = row_width_};
}

Task<Buffer*> Heap::find_room(Session& session) {
  Session::Target& target = session.targets[number_];
  Buffer* buffer = target.block < 0 ? nullptr
                                    : context_.pool.pin_if_ready(session, fork_.page(target.block),
                                                                 target.buffer);
  if (buffer != nullptr && fork_.layout.fits_new_row(buffer->state)) return Task<Buffer*>(buffer);
  return search_for_room(session, buffer);
}

/// `full` is the session's target page, if that has been pinned and tried.
Task<Buffer*> Heap::search_for_room(Session& session, Buffer* full) {
  std::int64_t& target = session.targets[number_].block;
  if (target < 0) target = fork_.summary->find_room();
  if (target < 0) target = fork_.pages() - 1;
  for (; target >= 0; target = fork_.summary->find_room()) {
    const PageRequest request{fork_.page(target), Expect::changed};
    Buffer* buffer = std::exchange(full, nullptr);
    if (buffer == nullptr) buffer = co_await context_.pool.read(session, request);
    if (fork_.layout.fits_new_row(buffer->state)) co_return buffer;
    buffer->unpin();
    co_await session.compute_if_due();
  }
  Buffer* buffer = co_await context_.pool.extend(session, fork_);
  target = block_of(buffer->page);
  co_return buffer;
}

Task<std::int64_t> Heap::insert(Session& session) {
  Buffer* buffer = co_await find_room(session);
  buffer->state.add_row();
  context_.log.log(session, row_record(kInsertBytes, true), *buffer);
  buffer->unpin();
  ++statistics.live_rows;
  ++statistics.inserts_since_vacuum;
  ++statistics.changes_since_analyze;
  co_return key_count_++;
}

Task<bool> Heap::update(Session& session, Buffer& buffer, std::int64_t key, bool may_be_hot) {
  ++statistics.updates;
  ++statistics.dead_rows;
  ++statistics.changes_since_analyze;
  if (!fork_.layout.fits_version(buffer.state)) return move_row(session, buffer, key);
  if (may_be_hot) {
    ++statistics.hot_updates;
    buffer.state.supersede(next_lsn(), random_);
  } else {
    buffer.state.remove_row(next_lsn(), random_);
    buffer.state.add_row();
  }
  context_.log.log(session, row_record(kUpdateInPlaceBytes, context_.log.logical()), buffer);
  return Task<bool>(may_be_hot);
}

Task<bool> Heap::move_row(Session& session, Buffer& buffer, std::int64_t key) {
  log_row_lock(session, buffer);
  Buffer* target = co_await find_room(session);
  buffer.state.remove_row(next_lsn(), random_);
  target->state.add_row();
  context_.log.log(session, row_record(kUpdateBytes, true), *target, &buffer);
  if (const std::int64_t home = home_block(key); home == block_of(buffer.page)) {
    fork_.summary->note_moved_rows(home, 1);
  }
  ++(block_of(target->page) < loaded_pages_ ? moved_to_old_pages_ : moved_to_new_pages_);
  target->unpin();
  co_return false;
}

void Heap::remove(Session& session, Buffer& buffer) {
  buffer.state.remove_row(next_lsn(), random_);
  context_.log.log(session, row_record(kDeleteBytes, false), buffer);
  statistics.live_rows = std::max<std::int64_t>(0, statistics.live_rows - 1);
  ++statistics.dead_rows;
  ++statistics.changes_since_analyze;
}

void Heap::log_row_lock(Session& session, Buffer& buffer) {
  context_.log.log(session, kLockBytes, buffer);
}

void Heap::append_moved_rows(std::int64_t rows, const std::function<PageState(int)>& page_with) {
  moved_to_new_pages_ += rows;
  for (; rows > 0; rows -= rows_per_page_) {
    context_.pool.append(fork_, page_with(static_cast<int>(std::min(rows, rows_per_page_))));
  }
}

}  // namespace pgwhatif::sim
