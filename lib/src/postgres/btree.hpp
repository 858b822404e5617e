// A B-tree whose shape follows from its row count: _bt_search, _bt_doinsert, the deletion of dead
// entries from a full leaf, and splits. Left out: deduplication, killed-item hints, and the
// deletion and reuse of empty leaves.
#pragma once

#include <cstdint>
#include <vector>

#include "pgwhatif/options/dataset.hpp"
#include "postgres/heap.hpp"
#include "postgres/storage_context.hpp"

namespace pgwhatif::sim {

class BTree {
 public:
  /// Why an entry is added.
  enum class Entry : std::uint8_t { new_row, same_key, changed_key };

  BTree(const StorageContext& context, Heap& heap, const IndexOptions& options, Random random);

  [[nodiscard]] bool sequential() const { return sequential_; }
  /// The leaves in key order, and those that splits have added between them.
  [[nodiscard]] Fork& leaves() const { return leaves_; }
  [[nodiscard]] Fork& split_leaves() const { return split_leaves_; }
  [[nodiscard]] std::int64_t keys_per_leaf() const { return keys_per_leaf_; }
  [[nodiscard]] std::int64_t pages() const;

  /// The block among `leaves` into which the key was loaded.
  [[nodiscard]] std::int64_t home_block(std::int64_t key) const;
  [[nodiscard]] PageId leaf_of(std::int64_t key) const;
  [[nodiscard]] PageId parent_of(std::int64_t key) const { return inner_page(1, home_block(key)); }

  /// Start loading the simulator's own tables for a key that will soon be searched, in two steps.
  void prefetch(std::int64_t key) const;
  void prefetch_buffers(std::int64_t key) const;

  /// Reads down to a leaf, and returns it pinned.
  Task<Buffer*> descend(Backend& backend, std::int64_t home, PageId leaf);
  Task<Buffer*> search(Backend& backend, std::int64_t key) {
    return descend(backend, home_block(key), leaf_of(key));
  }
  Task<> insert(Backend& backend, std::int64_t key, Entry entry);
  /// The key's entry now points at a dead row. Nothing is read: VACUUM will find out.
  void note_dead(std::int64_t key);

 private:
  [[nodiscard]] PageId inner_page(int level, std::int64_t home) const;
  [[nodiscard]] int inner_levels() const;
  [[nodiscard]] std::size_t hint_for(int level, std::int64_t home) const;
  Task<Buffer*> descend_reading(Backend& backend, int level, std::int64_t home, PageId leaf);
  Task<> make_room(Backend& backend, Buffer& leaf, std::int64_t key);
  Task<> split(Backend& backend, Buffer& leaf, std::int64_t home);
  Task<> log_new_leaf(Backend& backend, Buffer& leaf, std::int64_t home);

  const StorageContext& context_;
  Heap& heap_;
  bool sequential_;
  Random random_;
  std::uint64_t salt_;
  std::int64_t keys_per_leaf_;
  std::int64_t fanout_;
  std::vector<std::int64_t> reach_;  // The leaves below one page of each level, from level 0.
  std::int64_t next_position_;       // Of the right edge, in entries.
  Fork& leaves_;
  Fork& split_leaves_;
  Fork& inner_;
  std::vector<Buffer*> hints_;  // Where inner pages were last found.
};

}  // namespace pgwhatif::sim
