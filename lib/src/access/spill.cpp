#include "access/spill.hpp"

#include <algorithm>
#include <cmath>

namespace pgwhatif::sim {
namespace {

constexpr std::int64_t kTupleHeaderBytes = 16;  // Of a MinimalTuple.

std::int64_t pages_for(double bytes) { return std::llround(std::ceil(bytes / kPageSize)); }

Spill spill_of_sort(double rows, std::int64_t width, const PostgresOptions& options) {
  constexpr std::int64_t kTapeHeaderBytes = 10;
  const double each = sorted_row_bytes(kTupleHeaderBytes + width, options.version);
  const double runs = std::ceil(rows * each / static_cast<double>(options.work_mem.count));
  if (runs <= 1) return {};
  return {pages_for(rows * static_cast<double>(width + kTapeHeaderBytes)),
          merge_passes(runs, options.work_mem)};
}

/// The first batch stays in memory, and both sides of the others are written out.
Spill spill_of_hash(double rows, const WorkArea& area, const PostgresOptions& options) {
  constexpr std::int64_t kLinkAndBucketBytes = 16 + 8;
  constexpr std::int64_t kHashValueBytes = 4;
  const auto each =
      static_cast<double>(kLinkAndBucketBytes + kTupleHeaderBytes + aligned(area.width));
  const double memory = static_cast<double>(options.work_mem.count) * options.hash_mem_multiplier;
  if (rows * each <= memory) return {};
  const double batches = std::exp2(std::ceil(std::log2(rows * each / memory)));
  const double all_rows = rows + static_cast<double>(area.probe_bytes) / area.width;
  const auto stored = static_cast<double>(kHashValueBytes + kTupleHeaderBytes + area.width);
  return {pages_for(all_rows * stored * (1 - 1 / batches)), 1};
}

}  // namespace

double sorted_row_bytes(std::int64_t width, int version) {
  constexpr std::int64_t kSortTupleBytes = 24;
  const std::int64_t chunk_header = version >= 17 ? 0 : version == 16 ? 8 : 24;
  return static_cast<double>(kSortTupleBytes + (width > 0 ? aligned(width) + chunk_header : 0));
}

int merge_passes(double runs, Bytes memory) {
  constexpr std::int64_t kBytesPerInputTape = 34 * kPageSize;
  const auto order = std::clamp<std::int64_t>(memory.count / kBytesPerInputTape, 6, 500);
  return static_cast<int>(std::ceil(std::log(runs) / std::log(order) - 1e-9));
}

Spill spill_of(const WorkArea& area, std::int64_t rows, const PostgresOptions& options) {
  const auto count = static_cast<double>(rows);
  return area.sorts ? spill_of_sort(count, area.width, options)
                    : spill_of_hash(count, area, options);
}

}  // namespace pgwhatif::sim
