// Page numbers, shared by the device, the page cache and PostgreSQL.
#pragma once

#include <cstdint>

namespace pgwhatif::sim {

inline constexpr std::int64_t kPageSize = 8192;

/// A file number in 12 bits above a block number in 36, so a file holds 512 TiB.
using PageId = std::int64_t;
using FileId = int;

inline constexpr int kBlockBits = 36;
inline constexpr std::int64_t kMaxBlocks = std::int64_t{1} << kBlockBits;

inline constexpr FileId kMaxFiles = 1 << 12;
inline constexpr std::int64_t kSegmentPages = (1 << 30) / kPageSize;  ///< Of one file on disk.

struct PageRun {
  PageId first = 0;
  std::int64_t pages = 0;
};

constexpr PageId page_id(FileId file, std::int64_t block) {
  return (PageId{file} << kBlockBits) | block;
}
constexpr FileId file_of(PageId page) { return static_cast<FileId>(page >> kBlockBits); }
constexpr std::int64_t block_of(PageId page) { return page & (kMaxBlocks - 1); }

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

}  // namespace pgwhatif::sim
