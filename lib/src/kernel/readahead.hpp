// How much Linux reads when a process asks for a page: page_cache_sync_ra and page_cache_async_ra
// of mm/readahead.c as in Linux 6.18, in units of 8 KiB.
#pragma once

#include <array>
#include <cstdint>

#include "core/page.hpp"
#include "kernel/page_lists.hpp"

namespace pgwhatif::sim {

struct ReadWindow {
  PageId first = 0;
  std::int64_t pages = 0;
  PageId mark = -1;  ///< The page whose reading starts the next window.
};

/// The state of one open file (file_ra_state).
class Readahead {
 public:
  /// `page`, the first of `wanted`, is not cached. `starts_file` if it is a file's first.
  ReadWindow on_miss(const PageLists& cached, PageId page, std::int64_t wanted, std::int64_t limit,
                     bool starts_file);
  /// `page` carries the mark of an earlier window.
  ReadWindow on_mark(const PageLists& cached, PageId page, std::int64_t wanted, std::int64_t limit);

  PageId last_read = -1;

 private:
  ReadWindow advance(PageId first, std::int64_t pages, std::int64_t limit);

  ReadWindow window_;
  std::int64_t alignment_ = 0;
};

/// A process's open files. A few are enough to tell a heap's stream from its index's.
class OpenFiles {
 public:
  Readahead& operator[](FileId file) { return files_[file % files_.size()]; }

 private:
  std::array<Readahead, 7> files_;
};

}  // namespace pgwhatif::sim
