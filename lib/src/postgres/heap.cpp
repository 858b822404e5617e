#include "postgres/heap.hpp"

#include <algorithm>

#include "access/wal_sizes.hpp"

namespace pgwhatif::sim {
namespace {

Fork& create_fork(const StorageContext& context, const TableShape& shape, const Random& random) {
  const std::int64_t full_pages = std::max<std::int64_t>(0, shape.heap_pages() - 1);
  PageState page;
  page.live = nearest(shape.rows_per_page);
  Fork& fork =
      context.pool.add_fork({.layout = {shape.page},
                             .compression_ratio = shape.options.compression_ratio,
                             .logged = !shape.options.unlogged,
                             .summary = PageSummary(full_pages, context.extent_budget(full_pages),
                                                    page, random.fork("pages"))});
  page.live = shape.options.rows - shape.first_key_on(full_pages);
  page.wear = Wear::changed;
  context.pool.append(fork, page);
  return fork;
}

}  // namespace

Heap::Heap(const StorageContext& context, int number, const TableShape& shape, Random random)
    : statistics{.live_rows = shape.options.rows},
      activity(shape.partitions.count(), {.frozen_at_commit = -shape.options.xid_age}),
      queue_heads(shape.indexes.size()),
      context_(context),
      number_(number),
      shape_(shape),
      row_width_(static_cast<int>(std::min(shape.options.row_width.count, kPageSize))),
      width_reach_(width_reach(shape.options)),
      random_(random),
      fork_(create_fork(context, shape, random)),
      places_(shape, fork_) {}

int Heap::prune(Buffer& buffer) {
  const Lsn horizon = context_.transactions.horizon();
  const PageState::Pruned pruned =
      buffer.state.prune(buffer.state.removable_share(buffer.lsn, horizon), horizon);
  count_dead(block_of(buffer.page), -pruned.hot);
  return pruned.total();
}

void Heap::tidy(Backend& backend, Buffer& buffer) {
  const bool worth_pruning =
      buffer.state.dead() > 0 && buffer.pins == 1 && fork_.layout.nearly_full(buffer.state);
  const int pruned = worth_pruning ? prune(buffer) : 0;
  if (buffer.lsn <= context_.wal.flushed()) context_.log.set_hints(backend, buffer);
  if (pruned == 0) return;
  backend.charge(backend.costs().row_write);
  context_.log.log(backend, wal_size::kPrune + 2 * pruned, buffer);
}

/// An image of the page holds the row too, so only decoding then needs it in the record.
WalRecord Heap::row_record(int overhead, int carried, const Buffer& buffer) const {
  const bool omitted = !context_.log.logical() && context_.log.needs_image(buffer);
  return {.kind = RecordKind::row_change,
          .bytes = overhead + (omitted ? 0 : carried),
          .row_bytes = row_width_};
}

/// Of one row's columns.
int Heap::draw_width() {
  if (width_reach_ == 0) return row_width_;
  return static_cast<int>(nearest(row_width_ + width_reach_ * (2 * random_.uniform() - 1)));
}

/// Narrower rows would later fill the gap that a wide one leaves, so a page takes a little more.
bool Heap::has_room(const PageState& page, int width) const {
  return fork_.layout.fits_new_row(page, width - row_width_ - static_cast<int>(width_reach_ / 2));
}

Task<Buffer*> Heap::find_room(Session& session, int width, BufferRing* ring) {
  Session::Target& target = session.targets[number_];
  Buffer* buffer =
      target.block < 0 || ring != nullptr
          ? nullptr
          : context_.pool.pin_if_ready(session, fork_.page(target.block), target.buffer);
  if (buffer != nullptr && has_room(buffer->state, width)) return Task<Buffer*>(buffer);
  return search_for_room(session, width, ring, buffer);
}

/// `full` is the session's target page, if that has been pinned and tried.
Task<Buffer*> Heap::search_for_room(Session& session, int width, BufferRing* ring, Buffer* full) {
  std::int64_t& target = session.targets[number_].block;
  if (target < 0) target = fork_.summary->find_room();
  if (target < 0) target = fork_.pages() - 1;
  for (; target >= 0; target = fork_.summary->find_room()) {
    const PageRequest request{fork_.page(target), Expect::changed, ring};
    Buffer* buffer = std::exchange(full, nullptr);
    if (buffer == nullptr) buffer = co_await context_.pool.read(session, request);
    if (has_room(buffer->state, width)) co_return buffer;
    buffer->unpin();
    co_await session.compute_if_due();
  }
  Buffer* buffer = co_await context_.pool.extend(session, fork_, ring);
  target = block_of(buffer->page);
  co_return buffer;
}

void Heap::count_change(const Buffer& buffer) {
  count_dead(block_of(buffer.page), 1);
  ++activity_at(block_of(buffer.page)).changes_since_analyze;
}

Task<Heap::Added> Heap::insert(Session& session, const Insert& how, std::int64_t key,
                               std::int64_t rows, BufferRing* ring) {
  int width = draw_width();
  Buffer* buffer = co_await find_room(session, width, ring);
  const std::int64_t block = block_of(buffer->page);
  Added added{how.restores ? key : key_count(), 0};
  int carried = 0;
  do {
    buffer->state.add_row();
    carried += width + (how.copies ? wal_size::kCopiedRow : 0);
    if (how.undone) buffer->state.remove_row(next_lsn(), random_);
    if (!how.restores) {
      places_.add(block);  // A sequence does not take its values back.
    } else if (!how.undone) {
      places_.move(key + added.rows, places_.block_of(key + added.rows), block);
    }
    width = draw_width();
  } while (++added.rows < rows && how.copies && has_room(buffer->state, width));
  WalRecord record = row_record(how.copies ? wal_size::kCopy : wal_size::kInsert, carried, *buffer);
  record.rows = static_cast<std::int16_t>(added.rows);
  context_.log.log(session, record, *buffer);
  buffer->unpin();
  if (how.undone) {
    count_dead(block, added.rows);
  } else {
    statistics.live_rows += added.rows;
    activity.back().inserts_since_vacuum += added.rows;
    activity.back().changes_since_analyze += added.rows;
  }
  co_return added;
}

Task<bool> Heap::update(Session& session, Buffer& buffer, std::int64_t key, const RowWrite& write,
                        bool may_be_hot) {
  ++statistics.updates;
  const int width = draw_width();
  const bool moves = !fork_.layout.fits_version(buffer.state, width - row_width_);
  statistics.moving_share += ((moves ? 1 : 0) - statistics.moving_share) * 0x1p-8;
  if (moves) {
    ++statistics.moves;
    return move_row(session, buffer, key, width, write.undone);
  }
  count_change(buffer);
  if (may_be_hot) {
    ++statistics.hot_updates;
    buffer.state.supersede(next_lsn(), random_);
  } else {
    buffer.state.remove_row(next_lsn(), random_);
    buffer.state.add_row();
  }
  const int carried = context_.log.logical() ? width : std::min(width, write.changed_bytes);
  context_.log.log(session, row_record(wal_size::kUpdateInPlace, carried, buffer), buffer);
  return Task<bool>(may_be_hot);
}

Task<bool> Heap::move_row(Session& session, Buffer& buffer, std::int64_t key, int width,
                          bool undone) {
  log_row_lock(session, buffer);
  Buffer* target = co_await find_room(session, width, nullptr);
  count_change(buffer);
  target->state.add_row();
  (undone ? target : &buffer)->state.remove_row(next_lsn(), random_);
  context_.log.log(session, row_record(wal_size::kUpdate, width, *target), *target, &buffer);
  if (!undone) places_.move(key, block_of(buffer.page), block_of(target->page));
  target->unpin();
  co_return false;
}

void Heap::remove(Session& session, Buffer& buffer, bool undone) {
  if (undone) {
    buffer.state.wear = Wear::unhinted;
  } else {
    buffer.state.remove_row(next_lsn(), random_);
    if (statistics.live_rows == 0) ++statistics.deletes_from_empty;
    statistics.live_rows = std::max<std::int64_t>(0, statistics.live_rows - 1);
    count_change(buffer);
  }
  context_.log.log(session, row_record(wal_size::kDelete, 0, buffer), buffer);
}

// The page stays all-visible, but is frozen no longer.
void Heap::log_row_lock(Session& session, Buffer& buffer) {
  buffer.state.wear = std::max(buffer.state.wear, Wear::unfrozen);
  context_.log.log(session, wal_size::kLock, buffer);
}

void Heap::append_moved_rows(std::int64_t rows, const std::function<PageState(int)>& page_with) {
  places_.count_past_moves(rows);
  const std::int64_t each = fork_.summary->pristine().live;
  for (; rows > 0; rows -= each) {
    context_.pool.append(fork_, page_with(static_cast<int>(std::min(rows, each))));
  }
}

}  // namespace pgwhatif::sim
