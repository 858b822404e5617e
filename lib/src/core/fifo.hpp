#pragma once

#include <cstdint>
#include <utility>

#include "core/large_array.hpp"

namespace pgwhatif::sim {

/// A first-in, first-out ring that allocates only when it outgrows its largest size so far.
template <class T>
class Fifo {
 public:
  explicit Fifo(std::int64_t capacity = 256) : items_(capacity + 2) {}

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  T& operator[](std::int64_t offset) { return items_[wrap(head_ + offset)]; }
  const T& operator[](std::int64_t offset) const { return items_[wrap(head_ + offset)]; }
  void prefetch(std::int64_t offset) const { items_.prefetch(head_ + offset); }
  T& front() { return items_[head_]; }
  T& back() { return (*this)[size_ - 1]; }

  void push(T item) {
    if (size_ == items_.size()) grow();
    (*this)[size_++] = item;
  }

  T pop() {
    const T item = items_[head_];
    head_ = wrap(head_ + 1);
    --size_;
    return item;
  }

 private:
  [[nodiscard]] std::int64_t wrap(std::int64_t index) const {
    return index < items_.size() ? index : index - items_.size();
  }

  [[gnu::noinline]] void grow() {
    LargeArray<T> larger(size_ + size_ / 2);
    for (std::int64_t offset = 0; offset < size_; ++offset) larger[offset] = (*this)[offset];
    items_ = std::move(larger);
    head_ = 0;
  }

  LargeArray<T> items_;
  std::int64_t head_ = 0;
  std::int64_t size_ = 0;
};

}  // namespace pgwhatif::sim
