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
inline constexpr std::int64_t kShortestSkip = 32;      // SKIP_PAGES_THRESHOLD
inline constexpr double kBypassPageShare = 0.02;
inline constexpr std::int64_t kAnalyzePages = 30'000;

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

/// The dead rows that bring autovacuum to a table or partition of so many `rows`.
inline double vacuum_threshold(const PostgresOptions& options, const TableAutovacuum& own,
                               double rows) {
  const double dead =
      static_cast<double>(own.vacuum_threshold.value_or(options.autovacuum_vacuum_threshold)) +
      own.vacuum_scale_factor.value_or(options.autovacuum_vacuum_scale_factor) * rows;
  const auto& cap = options.autovacuum_vacuum_max_threshold;
  return cap ? std::min(dead, static_cast<double>(*cap)) : dead;
}

/// Tables of a few pages are past their threshold all the time, and this many do no harm.
inline constexpr double kHarmlessDeadRows = 10'000;

struct VacuumThrottle {
  Duration delay{};
  int limit = 1;
};

/// Before the workers share the limit.
inline VacuumThrottle autovacuum_throttle(const PostgresOptions& options,
                                          const TableAutovacuum& own) {
  return {own.vacuum_cost_delay.value_or(
              options.autovacuum_vacuum_cost_delay.value_or(options.vacuum_cost_delay)),
          own.vacuum_cost_limit.value_or(
              options.autovacuum_vacuum_cost_limit.value_or(options.vacuum_cost_limit))};
}

/// The changed rows that bring an ANALYZE.
inline double analyze_threshold(const PostgresOptions& options, const TableAutovacuum& own,
                                double rows) {
  return static_cast<double>(own.analyze_threshold.value_or(options.autovacuum_analyze_threshold)) +
         own.analyze_scale_factor.value_or(options.autovacuum_analyze_scale_factor) * rows;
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
