// A heap with its children, and the changes to a row that keep them in step. A key always finds a
// row, also after deletes, unless it is the head of a queue.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "access/statement.hpp"
#include "postgres/btree.hpp"
#include "postgres/heap.hpp"

namespace pgwhatif::sim {

class Table {
 public:
  Table(const StorageContext& context, int number, const TableShape& shape, bool frozen,
        const Random& random);

  [[nodiscard]] const TableShape& shape() const { return heap_.shape(); }
  [[nodiscard]] const TableOptions& options() const { return shape().options; }
  /// The pages as loaded are frozen before this block.
  [[nodiscard]] std::int64_t unfrozen_from() const { return unfrozen_from_; }
  Heap& heap() { return heap_; }
  [[nodiscard]] const Heap& heap() const { return heap_; }
  [[nodiscard]] const std::vector<std::unique_ptr<Index>>& indexes() const { return indexes_; }
  /// Of an index that has one.
  [[nodiscard]] BTree& tree(int index) const { return *trees_[index]; }
  /// The files whose pages are worth caching or copying: the heap, and the indexes' leaves.
  [[nodiscard]] std::vector<const Fork*> forks() const;
  [[nodiscard]] std::int64_t index_pages() const;
  /// The heap pages that the live rows would fill.
  [[nodiscard]] std::int64_t needed_pages() const;

  /// The page of the visibility map for a heap page, and what it says.
  [[nodiscard]] PageId map_page(PageId page) const;
  [[nodiscard]] bool all_visible(PageId page) const;
  [[nodiscard]] BufferReads heap_buffer_reads() const {
    return heap_.fork().buffer_reads + visibility_map_.buffer_reads;
  }

  /// Starts loading the simulator's own tables for a row that will soon be reached.
  void prefetch(const IndexScan& scan, std::int64_t key) const;
  /// The second step of that, once the first has had time.
  void prefetch_buffers(const Session& session, const IndexScan& scan, std::int64_t key) const;

  /// Locks or changes a row on `page`, which follows the row if that moves during a wait.
  Task<> write(Session& session, const RowWrite& write, Pinned& page, std::int64_t key);
  /// As Heap::insert, with the rows' index entries.
  Task<Heap::Added> insert(Session& session, const Insert& how, std::int64_t key, std::int64_t rows,
                           BufferRing* ring);

  /// Whether an update changes the indexed columns that it may change.
  bool changes_keys(const RowWrite& write) {
    return !write.changed_indexes.empty() &&
           (write.changes_share == 1 || random_.chance(write.changes_share));
  }
  /// BRIN's columns may change under a HOT update since version 16.
  [[nodiscard]] bool may_be_hot(const RowWrite& write, bool keys_change) const;
  /// The entry that an update that is not HOT adds to an index, if any.
  std::optional<Index::Entry> entry_for(int index, const RowWrite& write, bool keys_change,
                                        std::int64_t key);

 private:
  const StorageContext& context_;
  int number_;
  Random random_;
  Heap heap_;
  std::int64_t unfrozen_from_;
  Fork& visibility_map_;
  std::vector<std::unique_ptr<Index>> indexes_;
  std::vector<BTree*> trees_;
};

}  // namespace pgwhatif::sim
