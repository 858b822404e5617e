#pragma once

#include <cstdint>
#include <utility>

#include "core/large_array.hpp"

namespace pgwhatif::sim {

/// Spreads a key of up to 48 bits over the top 48 bits of a word. No two keys share a result.
constexpr std::uint64_t spread(std::int64_t key) {
  return (static_cast<std::uint64_t>(key) << 16U) * 0x9e3779b97f4bU;
}

/// A hash table of bare, non-zero 64-bit words, whose top 32 bits are their hash. The owner packs
/// its key and value into the word, so that a look-up costs one cache miss that can be prefetched.
class SlotTable {
 public:
  explicit SlotTable(std::int64_t expected) : slots_(2 * expected + 64) {}

  /// The word near `hash` that `matches`, or null. It stays in place until an insert or erase.
  template <class Predicate>
  [[nodiscard]] std::uint64_t* find(std::uint64_t hash, Predicate matches) const {
    for (std::int64_t index = home(hash); slots_[index] != 0; index = next(index)) {
      if (matches(slots_[index])) return slots_.data() + index;
    }
    return nullptr;
  }

  void insert(std::uint64_t word) {
    if (++count_ * 8 > slots_.size() * 5) resize(slots_.size() * 2);
    place(word);
  }

  /// Later words move back over the gap, so no tombstones build up.
  void erase(const std::uint64_t* slot) {
    std::int64_t gap = slot - slots_.data();
    for (std::int64_t index = next(gap); slots_[index] != 0; index = next(index)) {
      if (distance(home(slots_[index]), index) >= distance(gap, index)) {
        slots_[gap] = slots_[index];
        gap = index;
      }
    }
    slots_[gap] = 0;
    --count_;
  }

  void reserve(std::int64_t expected) {
    if (2 * expected > slots_.size()) resize(2 * expected);
  }

  void prefetch(std::uint64_t hash) const { slots_.prefetch(home(hash), 4); }

 private:
  [[nodiscard]] std::int64_t home(std::uint64_t word) const {
    return static_cast<std::int64_t>(((word >> 32U) * slots_.size()) >> 32U);
  }
  [[nodiscard]] std::int64_t next(std::int64_t index) const {
    return index + 1 == slots_.size() ? 0 : index + 1;
  }
  [[nodiscard]] std::int64_t distance(std::int64_t from, std::int64_t to) const {
    return to >= from ? to - from : to - from + slots_.size();
  }

  void place(std::uint64_t word) {
    std::int64_t index = home(word);
    while (slots_[index] != 0) index = next(index);
    slots_[index] = word;
  }

  [[gnu::noinline]] void resize(std::int64_t slots) {
    const auto old = std::exchange(slots_, LargeArray<std::uint64_t>(slots));
    for (std::int64_t index = 0; index < old.size(); ++index) {
      if (old[index] != 0) place(old[index]);
    }
  }

  LargeArray<std::uint64_t> slots_;
  std::int64_t count_ = 0;
};

/// Maps keys to positions in an array that the owner keeps, and that holds the keys.
class IndexTable {
 public:
  static constexpr std::int64_t kAbsent = -1;

  explicit IndexTable(std::int64_t expected) : table_(expected) {}

  template <class Predicate>
  [[nodiscard]] std::int64_t find(std::uint64_t hash, Predicate holds_key) const {
    const std::uint64_t* slot = table_.find(hash, [&](std::uint64_t word) {
      return (word ^ hash) >> 32U == 0 && holds_key(index_in(word));
    });
    return slot != nullptr ? index_in(*slot) : kAbsent;
  }

  /// The likely position of a key, without looking at the owner's array.
  [[nodiscard]] std::int64_t guess(std::uint64_t hash) const {
    return find(hash, [](std::int64_t) { return true; });
  }

  void insert(std::uint64_t hash, std::int64_t index) { table_.insert(pack(hash, index)); }
  void erase(std::uint64_t hash, std::int64_t index) {
    table_.erase(table_.find(hash, [&](std::uint64_t word) { return word == pack(hash, index); }));
  }
  void prefetch(std::uint64_t hash) const { table_.prefetch(hash); }

 private:
  static std::uint64_t pack(std::uint64_t hash, std::int64_t index) {
    return (hash >> 32U << 32U) | static_cast<std::uint64_t>(index + 1);
  }
  static std::int64_t index_in(std::uint64_t word) {
    return std::int64_t{static_cast<std::uint32_t>(word)} - 1;
  }

  SlotTable table_;
};

}  // namespace pgwhatif::sim
