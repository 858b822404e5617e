// A BRIN index: summaries of ranges of heap pages. New ranges have none until VACUUM, so an insert
// only looks. Left out: widening a summary, and autosummarize.
#pragma once

#include "postgres/heap.hpp"
#include "postgres/index.hpp"

namespace pgwhatif::sim {

class Brin final : public Index {
 public:
  Brin(const StorageContext& context, Heap& heap, const IndexShape& shape)
      : Index(shape),
        context_(context),
        heap_(heap),
        summaries_(context.pool.add_fork({.layout = {shape.leaf}, .logged = heap.fork().logged})),
        summarised_(heap.fork().pages()) {}

  [[nodiscard]] BTree* tree() override { return nullptr; }
  [[nodiscard]] PageRun list_of(std::int64_t partition) const override {
    // Partitions are files of their own, so their pages are kept out of each other's readahead.
    constexpr std::int64_t kApart = 1024;
    return {summaries_.page(shape_.first_leaf(partition) + partition * kApart),
            shape_.leaves_in(partition) + kOtherPages};
  }
  [[nodiscard]] std::int64_t unsummarised_from() const override { return summarised_; }
  [[nodiscard]] std::int64_t pages() const override {
    return shape_.leaves() + kOtherPages * heap_.shape().partitions.count();
  }
  [[nodiscard]] BufferReads buffer_reads() const override { return summaries_.buffer_reads; }

  Task<> insert(Backend& backend, std::int64_t key, Entry /*entry*/) override {
    const PageRequest request{list_of(heap_.shape().partitions.of(key)).first + 1};
    Buffer* range_map = co_await context_.pool.read(backend, request);
    range_map->unpin();
  }
  void note_dead(std::int64_t /*key*/) override {}
  Task<> clean_up(Backend& /*backend*/) override {
    summarised_ = heap_.fork().pages();
    return {};
  }

 private:
  static constexpr std::int64_t kOtherPages = 2;  // The metapage, and the range map's first.

  const StorageContext& context_;
  Heap& heap_;
  Fork& summaries_;
  std::int64_t summarised_;
};

}  // namespace pgwhatif::sim
