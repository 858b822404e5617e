#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>

namespace pgwhatif::sim {

struct Unmapper {
  std::size_t bytes = 0;
  void operator()(void* memory) const;
};

/// Zeroed memory that takes no room until touched, on huge pages where the system offers them.
std::unique_ptr<void, Unmapper> map_zeroed(std::size_t bytes);

/// Starts loading a cache line. The empty statement stops g++ from finding that a function which
/// only prefetches has no effect, and dropping its calls.
inline void prefetch_line(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}

/// A fixed array for tables so large that TLB misses and initialisation would dominate their cost.
template <class T>
class LargeArray {
  static_assert(std::is_trivially_copyable_v<T>);
  static constexpr std::size_t kItemBytes = sizeof(T[1]);

 public:
  LargeArray() = default;
  explicit LargeArray(std::int64_t size) : memory_(map_zeroed(size * kItemBytes)), size_(size) {}

  [[nodiscard]] std::int64_t size() const { return size_; }
  T& operator[](std::int64_t index) { return data()[index]; }
  const T& operator[](std::int64_t index) const { return data()[index]; }
  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  /// Starts loading up to a cache line's worth of items, which may lie across two lines.
  void prefetch(std::int64_t index, std::size_t items = 1) const {
    const auto* first = reinterpret_cast<const char*>(data() + index);
    prefetch_line(first);
    if (items * kItemBytes > alignof(T)) prefetch_line(first + items * kItemBytes - 1);
  }

 private:
  std::unique_ptr<void, Unmapper> memory_;
  std::int64_t size_ = 0;
};

}  // namespace pgwhatif::sim
