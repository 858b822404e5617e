// Which page holds each place of a B-tree. A home is a leaf's worth of places, as loaded or as
// added at the right edge, and splits cut it into pieces.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace pgwhatif::sim {

class LeafChain {
 public:
  struct Leaf {
    double start;
    double end;
    std::int64_t block;
  };

  explicit LeafChain(std::int64_t loaded) : loaded_(loaded) {}

  /// The homes that are left run from `first` to `end`.
  [[nodiscard]] std::int64_t first() const { return first_; }
  [[nodiscard]] std::int64_t end() const { return loaded_ + std::ssize(appended_); }
  [[nodiscard]] std::int64_t home_of(double place) const {
    return std::clamp(static_cast<std::int64_t>(place), first_, end() - 1);
  }
  [[nodiscard]] std::int64_t block_at(double place) const {
    return splits_.empty() ? block_of_home(home_of(place)) : leaf_at(place).block;
  }

  [[nodiscard]] Leaf leaf_at(double place) const {
    const std::int64_t home = home_of(place);
    Leaf leaf{static_cast<double>(home), static_cast<double>(home + 1), block_of_home(home)};
    auto after = splits_.upper_bound(std::max(place, leaf.start));
    if (after != splits_.end()) leaf.end = std::min(leaf.end, after->first);
    if (after != splits_.begin() && std::prev(after)->first >= leaf.start) {
      --after;
      leaf.start = after->first;
      leaf.block = after->second;
    }
    return leaf;
  }

  void append(std::int64_t block) { appended_.push_back(block); }
  /// Gives `block` the right half of the leaf. If that is one key's by now, it takes all of it.
  void split(double place, std::int64_t block) {
    const Leaf leaf = leaf_at(place);
    const double middle = (leaf.start + leaf.end) / 2;
    splits_[middle < leaf.end ? middle : leaf.start] = block;
  }
  void drop_first_home() {
    splits_.erase(splits_.begin(), splits_.lower_bound(static_cast<double>(++first_)));
  }

 private:
  [[nodiscard]] std::int64_t block_of_home(std::int64_t home) const {
    return home < loaded_ ? home : appended_[home - loaded_];
  }

  std::int64_t loaded_;
  std::int64_t first_ = 0;
  std::vector<std::int64_t> appended_;
  std::map<double, std::int64_t> splits_;  // Blocks by their first place.
};

}  // namespace pgwhatif::sim
