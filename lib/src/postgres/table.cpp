#include "postgres/table.hpp"

#include <algorithm>

#include "postgres/read_stream.hpp"

namespace pgwhatif::sim {
namespace {

/// GetAccessStrategy(BAS_BULKREAD).
Bytes bulk_read_ring(const PostgresOptions& options) {
  const std::int64_t in_flight = options.io_combine_limit.count * options.effective_io_concurrency;
  return {kibibytes(256).count + (options.version >= 18 ? in_flight : 0)};
}

}  // namespace

Table::Table(const StorageContext& context, int number, const TableOptions& options, bool frozen,
             const Random& random)
    : context_(context),
      number_(number),
      options_(options),
      loaded_frozen_(frozen),
      heap_(context, number, options, random.fork("heap")) {
  for (const IndexOptions& index : options.indexes) {
    indexes_.emplace_back(context, heap_, index, random.fork("index", indexes_.size()));
  }
}

std::int64_t Table::index_pages() const {
  std::int64_t pages = 0;
  for (const BTree& index : indexes_) pages += index.pages();
  return pages;
}

void Table::prefetch(const RowAccess& access, std::int64_t key) {
  indexes_[access.index].prefetch(key);
  context_.pool.prefetch(heap_.fork().page(heap_.home_block(key)));
}

void Table::prefetch_buffers(const Session& session, const RowAccess& access, std::int64_t key) {
  indexes_[access.index].prefetch_buffers(key);
  context_.pool.prefetch_buffer(heap_.fork().page(heap_.home_block(key)));
  if (access.change != RowChange::none) Buffer::prefetch(session.targets[number_].buffer);
}

Task<bool> Table::access(Session& session, RowAccess access, std::int64_t key, std::int64_t rows) {
  BTree& index = indexes_[access.index];
  Buffer* leaf = co_await index.search(session, key);
  leaf->unpin();
  std::int64_t leaf_block = rows > 1 ? index.home_block(key) : 0;
  std::int64_t left_in_leaf = rows > 1 ? index.keys_per_leaf() - key % index.keys_per_leaf() : 1;
  Buffer* page = nullptr;
  bool survived = true;
  for (std::int64_t row = 0; row < rows && survived; ++row) {
    if (left_in_leaf-- == 0) {
      leaf_block = (leaf_block + 1) % index.leaves().pages();
      left_in_leaf = index.keys_per_leaf() - 1;
      const PageRequest request{index.leaves().page(leaf_block)};
      leaf = co_await context_.pool.read(session, request);
      leaf->unpin();
    }
    if (row > 0)
      key = index.sequential() ? key + 1 : reduce(scramble(key + row), heap_.key_count());
    const PageRequest request{heap_.page_of(key)};
    if (page == nullptr || page->page != request.page) {
      if (page != nullptr) page->unpin();
      if (row > 0) co_await session.compute_if_due();
      page = co_await context_.pool.read(session, request);
      heap_.visit(session, *page);
    }
    session.charge(session.costs().row_read);
    if (access.change != RowChange::none)
      survived = co_await change_row(session, access, *page, key);
  }
  if (page != nullptr) page->unpin();
  co_await context_.wal.make_room(session);
  co_return survived;
}

Task<bool> Table::change_row(Session& session, const RowAccess& access, Buffer& page,
                             std::int64_t key) {
  const bool locked = co_await context_.transactions.row_locks().lock(session, number_, key);
  if (!locked) co_return false;
  session.wrote = true;
  session.charge(session.costs().row_write);
  if (access.change == RowChange::remove) {
    heap_.remove(session, page);
    for (BTree& index : indexes_) index.note_dead(key);
  } else {
    if (access.change == RowChange::upsert) heap_.log_row_lock(session, page);
    const bool hot =
        co_await heap_.update(session, page, key, access.changed_index == RowAccess::kNoIndex);
    for (int index = 0; !hot && index < std::ssize(indexes_); ++index) {
      const BTree::Entry entry =
          index == access.changed_index ? BTree::Entry::changed_key : BTree::Entry::same_key;
      co_await indexes_[index].insert(session, key, entry);
    }
  }
  co_await context_.wal.make_room(session);
  co_return true;
}

Task<> Table::insert(Session& session) {
  session.wrote = true;
  session.charge(session.costs().row_write);
  const std::int64_t key = co_await heap_.insert(session);
  for (BTree& index : indexes_) co_await index.insert(session, key, BTree::Entry::new_row);
  co_await context_.wal.make_room(session);
}

Task<> Table::scan(Session& session) {
  const Fork& fork = heap_.fork();
  BufferRing ring = context_.pool.make_ring(bulk_read_ring(context_.options), true);
  const bool large = fork.pages() > context_.pool.size() / 4;
  ReadStream stream(context_, ReadStream::Purpose::scan, large ? &ring : nullptr,
                    [&fork, block = std::int64_t{0}, end = fork.pages()]() mutable {
                      return block < end ? std::optional(PageRequest{fork.page(block++)})
                                         : std::nullopt;
                    });
  while (true) {
    Buffer* page = co_await stream.next(session);
    if (page == nullptr) break;
    heap_.visit(session, *page);
    session.charge(page->state.items() * session.costs().row_read);
    page->unpin();
    co_await context_.wal.make_room(session);
    co_await session.compute_if_due();
  }
}

}  // namespace pgwhatif::sim
