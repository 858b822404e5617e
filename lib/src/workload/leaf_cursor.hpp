// The leaves that a search of a B-tree passes, and how many of its entries each one holds.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "postgres/btree.hpp"

namespace pgwhatif::sim {

class LeafCursor {
 public:
  /// The entries lie from `start` on. `from_edge` passes every leaf before that too.
  LeafCursor(const BTree& tree, double start, std::int64_t entries, bool from_edge)
      : place(from_edge ? std::min(start, static_cast<double>(tree.chain().first())) : start),
        tree_(tree),
        start_(start),
        total_(entries) {
    measure();
  }

  /// False after the last leaf.
  bool next() {
    if (before_start_) {
      place = leaf_end_;
    } else if (end == total_) {
      return false;
    } else {
      place = std::max(place, start_) +
              static_cast<double>(end - first) * tree_.shape().leaves_per_entry;
      if (tree_.shape().correlation == 0) place = std::fmod(place, tree_.chain().end());
      start_ = place;
      first = end;
    }
    measure();
    return true;
  }

  double place;
  std::int64_t first = 0;  ///< The search's entries in this leaf.
  std::int64_t end = 0;

 private:
  void measure() {
    end = total_;
    before_start_ = false;
    if (total_ - first <= 1 && place >= start_) return;
    // In an index out of order the pieces of a home also hold the entries added since.
    const IndexShape& index = tree_.shape();
    leaf_end_ = index.correlation > 0 ? tree_.chain().leaf_at(place).end : std::floor(place) + 1;
    if (leaf_end_ <= place) return;  // Past the right edge.
    before_start_ = leaf_end_ <= start_;
    const double room =
        before_start_ ? 0 : std::ceil((leaf_end_ - start_) * index.entries_per_leaf);
    end = std::min(total_, first + static_cast<std::int64_t>(room));
  }

  const BTree& tree_;
  double start_;
  std::int64_t total_;
  double leaf_end_ = 0;
  bool before_start_ = false;
};

}  // namespace pgwhatif::sim
