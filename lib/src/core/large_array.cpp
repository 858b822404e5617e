#include "core/large_array.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace pgwhatif::sim {

void Unmapper::operator()(void* memory) const { munmap(memory, bytes); }

std::unique_ptr<void, Unmapper> map_zeroed(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kWorthHugePages = std::size_t{4} << 20U;
  if (bytes >= kWorthHugePages) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return {memory, Unmapper{bytes}};
}

}  // namespace pgwhatif::sim
