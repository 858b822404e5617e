#include "postgres/gin.hpp"

#include <algorithm>
#include <cmath>

#include "access/wal_sizes.hpp"

namespace pgwhatif::sim {

Gin::Gin(const StorageContext& context, Heap& heap, const IndexShape& shape, Random random)
    : Index(shape),
      context_(context),
      heap_(heap),
      random_(random),
      tree_(context, heap, shape, random.fork("tree")),
      list_(
          context.pool.add_fork({.layout = {PageGeometry::leaf(shape.options.key_width.count, 100)},
                                 .logged = heap.fork().logged})) {}

PageRun Gin::list_of(std::int64_t partition) const {
  return {list_.page(0), 1 + (partition == heap_.shape().partitions.last() ? list_pages() : 0)};
}

Task<> Gin::insert(Backend& backend, std::int64_t key, Entry entry) {
  if (entry != Entry::new_row && entry != Entry::restored_key) note_dead(key);
  const std::int64_t entries = random_.round(shape_.options.keys_per_row);
  if (entries == 0) co_return;
  const std::int64_t pages_before = list_pages();
  pending_ += entries;
  const std::int64_t tail = list_pages();
  longest_list_ = std::max(longest_list_, tail);
  backend.charge(backend.costs().index_insert);

  const PageRequest first{list_.page(0)};
  Buffer* meta = co_await context_.pool.read(backend, first);
  BufferPool::mark_dirty(backend, *meta);
  meta->unpin();
  const std::int64_t first_block = std::min(pages_before + 1, tail);
  const auto bytes = static_cast<int>(list_.layout.item_bytes * entries / (tail - first_block + 1));
  for (std::int64_t block = first_block; block <= tail; ++block) {
    Buffer* page = nullptr;
    if (block > pages_before) {
      page = co_await context_.pool.overwrite(backend, list_.page(block));
      context_.pool.initialise(*page);
    } else {
      const PageRequest request{list_.page(block)};
      page = co_await context_.pool.read(backend, request);
    }
    context_.log.log(backend, wal_size::kPendingEntries + bytes, *page);
    page->unpin();
  }
  if (list_pages() * kPageSize > context_.options.gin_pending_list_limit.count) {
    co_await clean_up(backend);
  }
}

void Gin::note_dead(std::int64_t key) {
  for (std::int64_t left = random_.round(shape_.options.keys_per_row); left > 0; --left) {
    tree_.note_dead_at(shape_.place_beside(key, random_.uniform()));
  }
}

// The entries are sorted, and each distinct key is then inserted once with all of its rows.
Task<> Gin::clean_up(Backend& backend) {
  const std::int64_t pages = list_pages();
  const auto entries = static_cast<double>(std::exchange(pending_, 0));
  for (std::int64_t block = 1; block <= pages; ++block) {
    const PageRequest request{list_.page(block)};
    Buffer* page = co_await context_.pool.read(backend, request);
    BufferPool::mark_dirty(backend, *page);
    page->unpin();
  }
  const std::int64_t last = heap_.shape().partitions.last();
  const double values =
      std::max(entries, shape_.entries_in(last)) / shape_.options.rows_per_value + 1;
  const double distinct =
      std::max(-values * std::expm1(-entries / values), entries / shape_.entries_per_leaf);
  const auto inserts = static_cast<std::int64_t>(std::ceil(distinct));
  // A key's whole list is logged again, or one segment of a long one.
  constexpr double kSegmentBytes = 384;
  const double list =
      shape_.options.rows_per_value * (shape_.leaf.item_bytes + PageGeometry::kPointerBytes);
  for (std::int64_t number = 0; number < inserts; ++number) {
    const double share = (static_cast<double>(number) + random_.uniform()) / inserts;
    const auto rows = static_cast<int>(std::max<std::int64_t>(1, random_.round(entries / inserts)));
    co_await tree_.add(backend, shape_.place_beside(heap_.key_count(), share), rows, Entry::new_row,
                       list < kPageSize / 3.0 ? list : kSegmentBytes);
    co_await context_.wal.make_room(backend);
    co_await backend.compute_if_due();
  }
}

}  // namespace pgwhatif::sim
