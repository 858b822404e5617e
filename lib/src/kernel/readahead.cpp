#include "kernel/readahead.hpp"

#include <algorithm>
#include <bit>

namespace pgwhatif::sim {
namespace {

std::int64_t first_window(std::int64_t wanted, std::int64_t limit) {
  const auto pages = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(wanted));
  if (pages <= limit / 32) return pages * 4;
  return pages <= limit / 4 ? pages * 2 : limit;
}

std::int64_t next_window(std::int64_t pages, std::int64_t limit) {
  return std::min(limit, pages * (pages < limit / 16 ? 4 : 2));
}

}  // namespace

ReadWindow Readahead::on_miss(const PageLists& cached, PageId page, std::int64_t wanted,
                              std::int64_t limit, bool starts_file) {
  if (limit == 0) return {page, wanted};
  limit = std::max(limit, wanted);
  if (starts_file || page == last_read + 1) {
    const std::int64_t pages = first_window(wanted, limit);
    alignment_ = 0;
    return window_ = {page, pages, page + (pages > wanted ? wanted : pages / 2)};
  }
  // Cached pages just before this one pass for the trail of a stream, even under random reads.
  std::int64_t trail = 0;
  while (trail < std::min(limit, block_of(page)) && cached.find(page - trail - 1) != nullptr)
    ++trail;
  if (trail <= wanted) return {page, wanted};
  const std::int64_t pages = std::min(trail + wanted, limit);
  alignment_ = 0;
  return window_ = {page, pages, page + pages - 1};
}

ReadWindow Readahead::on_mark(const PageLists& cached, PageId page, std::int64_t wanted,
                              std::int64_t limit) {
  limit = std::max(limit, wanted);
  if (page == window_.mark) {
    return advance(window_.first + window_.pages,
                   std::max(window_.pages, next_window(window_.pages, limit)), limit);
  }
  // The mark is another reader's, so the cached pages ahead stand in for its window.
  PageId first = page + 1;
  while (first - page <= limit && cached.find(first) != nullptr) ++first;
  if (first - page > limit) return {};
  return advance(first, next_window(first - page + wanted, limit), limit);
}

// Each window uses larger folios than the last, and is cut short to end on a boundary of one.
ReadWindow Readahead::advance(PageId first, std::int64_t pages, std::int64_t limit) {
  alignment_ = std::min(std::max<std::int64_t>(2, alignment_ * 4), limit & -limit);
  const PageId end = (first + pages) & -alignment_;
  return window_ = {first, end > first ? end - first : pages, first};
}

}  // namespace pgwhatif::sim
