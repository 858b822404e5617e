// A GIN index: ginHeapTupleFastInsert's pending list, which every search reads, and its merging
// into the tree of keys by ginInsertCleanup. Left out: the trees of long posting lists, which are
// leaves like any other here, and fastupdate = off.
#pragma once

#include "postgres/btree.hpp"

namespace pgwhatif::sim {

class Gin final : public Index {
 public:
  Gin(const StorageContext& context, Heap& heap, const IndexShape& shape, Random random);

  [[nodiscard]] BTree* tree() override { return &tree_; }
  [[nodiscard]] PageRun list_of(std::int64_t partition) const override;
  [[nodiscard]] std::int64_t pages() const override { return tree_.pages() + longest_list_; }
  [[nodiscard]] BufferReads buffer_reads() const override {
    return tree_.buffer_reads() + list_.buffer_reads;
  }
  Task<> insert(Backend& backend, std::int64_t key, Entry entry) override;
  void note_dead(std::int64_t key) override;
  Task<> clean_up(Backend& backend) override;

 private:
  [[nodiscard]] std::int64_t list_pages() const {
    return divide_up(pending_, list_.layout.items_when_loaded());
  }

  const StorageContext& context_;
  Heap& heap_;
  Random random_;
  BTree tree_;
  Fork& list_;  // The metapage, and then the pending pages.
  std::int64_t pending_ = 0;
  std::int64_t longest_list_ = 0;
};

}  // namespace pgwhatif::sim
