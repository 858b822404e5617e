#include "postgres/table.hpp"

#include <algorithm>
#include <cmath>

#include "access/vacuum_rules.hpp"
#include "postgres/brin.hpp"
#include "postgres/gin.hpp"

namespace pgwhatif::sim {
namespace {

std::unique_ptr<Index> make_index(const StorageContext& context, Heap& heap,
                                  const IndexShape& shape, const Random& random) {
  switch (shape.options.method) {
    case IndexMethod::gin:
      return std::make_unique<Gin>(context, heap, shape, random);
    case IndexMethod::brin:
      return std::make_unique<Brin>(context, heap, shape);
    case IndexMethod::btree:
      break;
  }
  return std::make_unique<BTree>(context, heap, shape, random);
}

bool lists(const RowWrite& write, int index) {
  return std::ranges::count(write.changed_indexes, index) > 0;
}

}  // namespace

Table::Table(const StorageContext& context, int number, const TableShape& shape, bool frozen,
             const Random& random)
    : context_(context),
      number_(number),
      random_(random),
      heap_(context, number, shape, random.fork("heap")),
      unfrozen_from_(nearest((1 - unfrozen_share(shape.options, frozen)) * heap_.loaded_pages())),
      visibility_map_(context.pool.add_fork({})) {
  for (const IndexShape& index : shape.indexes) {
    indexes_.push_back(make_index(context, heap_, index, random.fork("index", indexes_.size())));
    trees_.push_back(indexes_.back()->tree());
  }
}

std::vector<const Fork*> Table::forks() const {
  std::vector<const Fork*> all{&heap_.fork()};
  for (const BTree* tree : trees_) {
    if (tree != nullptr) all.push_back(&tree->leaves());
  }
  return all;
}

std::int64_t Table::index_pages() const {
  std::int64_t pages = 0;
  for (const auto& index : indexes_) pages += index->pages();
  return pages;
}

std::int64_t Table::needed_pages() const {
  return std::llround(
      std::ceil(static_cast<double>(heap_.statistics.live_rows) / shape().rows_per_page));
}

PageId Table::map_page(PageId page) const {
  constexpr std::int64_t kHeapPagesPerMapPage = std::int64_t{PageGeometry::kHeapBytes} * 4;
  return visibility_map_.page(block_of(page) / kHeapPagesPerMapPage);
}

bool Table::all_visible(PageId page) const {
  Random fixed(page);
  return context_.pool.peek(page, fixed).wear < Wear::unsettled;
}

void Table::prefetch(const IndexScan& scan, std::int64_t key) const {
  tree(scan.search.index).prefetch(key);
  heap_.places().prefetch(key);
  context_.pool.prefetch(heap_.fork().page(heap_.home_block(key)));
}

void Table::prefetch_buffers(const Session& session, const IndexScan& scan,
                             std::int64_t key) const {
  tree(scan.search.index).prefetch_buffers(key);
  context_.pool.prefetch_buffer(heap_.fork().page(heap_.home_block(key)));
  if (scan.write.change != RowChange::none) Buffer::prefetch(session.targets[number_].buffer);
}

bool Table::may_be_hot(const RowWrite& write, bool keys_change) const {
  return !keys_change || (context_.options.version >= 16 &&
                          std::ranges::none_of(write.changed_indexes, [this](int index) {
                            return trees_[index] != nullptr;
                          }));
}

std::optional<Index::Entry> Table::entry_for(int index, const RowWrite& write, bool keys_change,
                                             std::int64_t key) {
  const IndexShape& of = shape().indexes[index];
  const bool changed = keys_change && lists(write, index);
  const std::optional<double>& share = of.options.updated_share;
  const bool held = share ? random_.chance(*share) : of.holds(key);
  if (!held) return std::nullopt;
  if (!changed) return Index::Entry::same_key;
  return of.holds(key) ? Index::Entry::changed_key : Index::Entry::new_row;
}

Task<> Table::write(Session& session, const RowWrite& write, Pinned& page, std::int64_t key) {
  // A key-share lock conflicts only with a delete or a change of the key, which are left out.
  if (write.change != RowChange::share_lock) {
    RowLocks& locks = context_.transactions.row_locks();
    if (!locks.try_lock(session, number_, key)) {
      heap_.places().follow(key);
      co_await locks.wait_for(session, number_, key);
      if (session.deadlocked) co_return;
      page.buffer->unpin();
      const PageRequest request{page.page = heap_.page_of(key)};
      page.buffer = co_await context_.pool.read(session, request);
      heap_.visit(session, *page.buffer);
    }
  }
  session.note_write(heap_.fork().logged);
  session.charge(write.bulk ? session.costs().bulk_row : session.costs().row_write);
  if (write.change == RowChange::remove) {
    heap_.remove(session, *page.buffer, write.undone);
    for (const auto& index : indexes_) {
      if (!write.undone && index->shape().holds(key)) index->note_dead(key);
    }
  } else if (write.change != RowChange::update) {
    heap_.log_row_lock(session, *page.buffer);
  }
  if (write.updates()) {
    const bool keys_change = changes_keys(write);
    const bool hot =
        co_await heap_.update(session, *page.buffer, key, write, may_be_hot(write, keys_change));
    for (int index = 0; !hot && index < std::ssize(indexes_); ++index) {
      if (const auto entry = entry_for(index, write, keys_change, key)) {
        co_await indexes_[index]->insert(session, key, *entry);
      } else if (keys_change && lists(write, index) && shape().indexes[index].holds(key)) {
        indexes_[index]->note_dead(key);  // The row has left a partial index.
      }
    }
  }
  co_await context_.wal.make_room(session);
}

Task<Heap::Added> Table::insert(Session& session, const Insert& how, std::int64_t key,
                                std::int64_t rows, BufferRing* ring) {
  session.note_write(heap_.fork().logged);
  const Heap::Added added = co_await heap_.insert(session, how, key, rows, ring);
  const CpuCosts& costs = session.costs();
  session.charge(costs.row_write + (added.rows - 1) * costs.row_read);
  for (key = added.first_key; key < added.first_key + added.rows; ++key) {
    for (const auto& index : indexes_) {
      const bool unique = how.restores && index == indexes_.front();
      const Index::Entry entry = how.undone ? Index::Entry::undone
                                 : unique   ? Index::Entry::restored_key
                                            : Index::Entry::new_row;
      if (index->shape().holds(key)) co_await index->insert(session, key, entry);
    }
  }
  co_await context_.wal.make_room(session);
  co_return added;
}

}  // namespace pgwhatif::sim
