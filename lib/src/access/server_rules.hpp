// What follows from PostgreSQL's settings alone, for the run and the estimate alike.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/page.hpp"
#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/host.hpp"
#include "pgwhatif/options/postgres.hpp"

namespace pgwhatif::sim {

inline constexpr int kInnerFillfactor = 70;
inline constexpr double kLeafCompressionRatio = 1.75;  // Under lz4, measured on serial int4 keys.

struct ImageCompression {
  Duration cost{};
  double size_against_lz4 = 0;  ///< Zero: off.

  [[nodiscard]] int shrink(int bytes, double lz4_ratio) const {
    if (size_against_lz4 == 0) return bytes;
    return std::min(bytes, static_cast<int>(bytes * size_against_lz4 / lz4_ratio));
  }
};

/// Measured on pgbench's heap pages and index leaves, which agree to within 1%.
inline ImageCompression image_compression(WalCompression method, const CpuCosts& costs) {
  if (method == WalCompression::pglz) return {costs.compress_pglz, 0.91};
  if (method == WalCompression::lz4) return {costs.compress_lz4, 1};
  if (method == WalCompression::zstd) return {costs.compress_zstd, 0.525};
  return {};
}

/// CalculateCheckpointSegments: the WAL that brings a checkpoint on.
inline std::int64_t checkpoint_segments(const PostgresOptions& options) {
  const std::int64_t segments = options.max_wal_size.count / options.wal_segment_size.count;
  return std::max<std::int64_t>(
      1, static_cast<double>(segments) / (1 + options.checkpoint_completion_target));
}

inline constexpr int kOtherProcesses = 74;

/// GetAdditionalPinLimit: each possible process has an equal share of the buffers.
inline std::int64_t pins_per_process(const PostgresOptions& options, std::int64_t buffers) {
  return buffers / (options.max_connections + kOtherProcesses);
}

/// Ordinary shared buffers take memory only once touched, and each connection then needs page
/// tables for them: eight bytes for every 4 KiB.
inline Bytes process_memory(const HostOptions& host, const PostgresOptions& options,
                            std::int64_t used_buffers, std::int64_t connections) {
  const bool huge = options.huge_pages == HugePages::on;
  const std::int64_t all_buffers = std::max(options.shared_buffers.count / kPageSize, used_buffers);
  const std::int64_t shared = (huge ? all_buffers : used_buffers) * kPageSize;
  return {shared + connections * (host.backend_memory.count + (huge ? 0 : shared / 512))};
}

}  // namespace pgwhatif::sim
