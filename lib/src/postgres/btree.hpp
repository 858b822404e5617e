// A B-tree: _bt_search, _bt_killitems, _bt_doinsert with its ways of making room, and VACUUM's
// deletion and reuse of empty leaves at the left edge. In a leaf's state, `dead_hot` counts the
// entries that a scan has killed. Left out: empty leaves elsewhere, and the wait before new
// duplicates are packed, which take their packed size at once.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "access/heat.hpp"
#include "postgres/heap.hpp"
#include "postgres/index.hpp"
#include "postgres/leaf_chain.hpp"

namespace pgwhatif::sim {

class BTree final : public Index {
 public:
  BTree(const StorageContext& context, Heap& heap, const IndexShape& shape, Random random);

  [[nodiscard]] BTree* tree() override { return this; }
  [[nodiscard]] std::int64_t pages() const override;
  [[nodiscard]] BufferReads buffer_reads() const override {
    return leaves_.buffer_reads + inner_.buffer_reads;
  }
  Task<> insert(Backend& backend, std::int64_t key, Entry entry) override;
  void note_dead(std::int64_t key) override;
  Task<> clean_up(Backend& backend) override;

  [[nodiscard]] Fork& leaves() const { return leaves_; }
  [[nodiscard]] const LeafChain& chain() const { return chain_; }
  [[nodiscard]] PageId leaf_at(double place) const { return leaves_.page(chain_.block_at(place)); }
  [[nodiscard]] PageId parent_at(double place) const {
    return inner_page(1, position_of(place)).page;
  }
  [[nodiscard]] int inner_levels(double place) const {
    return place < static_cast<double>(older_leaves_) ? full_levels_ : last_levels_;
  }

  /// Where a search for `entries` neighbours from `key` begins.
  double search_place(std::int64_t key, std::int64_t entries) {
    if (read_heat_) return place_by_heat(read_heat_, key);
    return shape_.search_place(key, entries, growth());
  }
  /// Where such an entry of the row goes.
  double insert_place(std::int64_t key, Entry entry);

  /// Start loading the simulator's own tables for a key that will soon be searched, in two steps.
  void prefetch(std::int64_t key) const;
  void prefetch_buffers(std::int64_t key) const;

  /// Reads down to a leaf, and returns it pinned.
  Task<Buffer*> descend(Backend& backend, double place);
  /// How many dead entries a scan of `entries` live ones follows to the heap. It kills those that
  /// no snapshot needs.
  int scan(Backend& backend, Buffer& leaf, std::int64_t entries) {
    return leaf.state.dead_indexed == 0 ? 0 : kill(backend, leaf, entries);
  }
  /// Adds `entries` to one leaf, in one record that carries `bytes`.
  Task<> add(Backend& backend, double place, int entries, Entry entry, double bytes);
  /// Makes one entry at the place dead.
  void note_dead_at(double place);
  /// Splits a loaded leaf with no I/O and no WAL. For starting states.
  void split_instantly(std::int64_t block);

 private:
  struct InnerPage {
    PageId page;
    std::size_t hint;
  };

  struct KeyPlace {
    std::int64_t key = -1;
    double place = 0;
  };

  double place_by_heat(const Heat& heat, std::int64_t key);
  [[nodiscard]] bool bottom_up_pass_fails();
  [[nodiscard]] IndexGrowth growth() const { return {heap_.key_count(), rekeyed_}; }
  [[nodiscard]] std::int64_t position_of(double place) const;
  [[nodiscard]] InnerPage inner_page(int level, std::int64_t position) const;
  void count_levels();
  Task<Buffer*> descend_reading(Backend& backend, int level, double place);
  int kill(Backend& backend, Buffer& leaf, std::int64_t entries);
  double place_of_old_entry(std::int64_t key);
  Task<> make_room(Backend& backend, Buffer& leaf, double place, Entry entry);
  Task<> remove_entries(Backend& backend, Buffer& leaf, int entries, int heap_pages);
  Task<> split(Backend& backend, Buffer& leaf, double place);
  Task<Buffer*> new_leaf(Backend& backend);
  Task<> log_new_leaf(Backend& backend, Buffer& leaf, double place);
  bool is_empty(std::int64_t home);

  const StorageContext& context_;
  Heap& heap_;
  Random random_;
  Heat read_heat_;
  Heat write_heat_;
  std::vector<KeyPlace> latest_places_;  // Those that the heat gave.
  std::int64_t fanout_;
  std::vector<std::int64_t> reach_;  // The leaves below one page of each level, from level 0.
  std::vector<double> per_leaf_;     // Their reciprocals, as dividing is slow.
  int full_levels_;                  // Above the leaves of every partition but the last,
  int last_levels_ = 0;              // and of that one.
  std::int64_t older_leaves_;        // Those before the last partition's.
  LeafChain chain_;
  Fork& leaves_;
  Fork& inner_;
  std::vector<Buffer*> hints_;  // Where inner pages were last found.
  std::int64_t rekeyed_ = 0;
  std::int64_t key_changes_ = 0;
  std::array<std::int64_t, 64> latest_dead_{};  // Rows, as a sample of where dead entries point.
  std::int64_t deaths_ = 0;
  std::vector<std::int64_t> deleted_;  // Blocks, which the next VACUUM makes `reusable_`.
  std::vector<std::int64_t> reusable_;
};

}  // namespace pgwhatif::sim
