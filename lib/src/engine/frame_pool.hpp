#pragma once

#include <cstddef>
#include <vector>

namespace pgwhatif::sim {

/// Recycles coroutine frames by size, so that a steady run allocates nothing.
class FramePool {
 public:
  void* allocate(std::size_t bytes) {
    const std::size_t size_class = class_of(bytes);
    if (size_class >= free_.size() || free_[size_class] == nullptr) add_block(size_class);
    Header* header = free_[size_class];
    free_[size_class] = header->next_free;
    return header + 1;
  }

  static void release(void* frame, std::size_t bytes) {
    Header* header = static_cast<Header*>(frame) - 1;
    Header*& first = header->pool->free_[class_of(bytes)];
    header->next_free = first;
    first = header;
  }

  /// Frames taken from the heap so far.
  [[nodiscard]] std::size_t blocks() const { return blocks_.size(); }

 private:
  struct alignas(std::max_align_t) Header {
    FramePool* pool;
    Header* next_free;
  };
  static constexpr std::size_t kGranule = 64;

  static std::size_t class_of(std::size_t bytes) { return (bytes + kGranule - 1) / kGranule; }

  [[gnu::noinline]] void add_block(std::size_t size_class) {
    if (size_class >= free_.size()) free_.resize(size_class + 1);
    auto& block = blocks_.emplace_back(1 + size_class * kGranule / sizeof(Header));
    block.front().pool = this;
    free_[size_class] = block.data();
  }

  std::vector<Header*> free_;
  std::vector<std::vector<Header>> blocks_;
};

}  // namespace pgwhatif::sim
