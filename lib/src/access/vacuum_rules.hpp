// When VACUUM comes and what it may do, for the run and the estimate alike.
#pragma once

#include <algorithm>
#include <cstdint>

#include "access/table_shape.hpp"
#include "pgwhatif/options/maintenance.hpp"
#include "pgwhatif/options/postgres.hpp"

namespace pgwhatif::sim {

inline constexpr std::int64_t kShortestSkip = 32;  // SKIP_PAGES_THRESHOLD
inline constexpr double kBypassPageShare = 0.02;
inline constexpr std::int64_t kAnalyzePages = 30'000;
/// SetTransactionIdLimit: at this age the server refuses to write.
inline constexpr double kWritesStopAge = 0x1p31 - 3e6;

/// The dead rows that bring autovacuum to a table or partition of so many `rows`.
inline double vacuum_threshold(const PostgresOptions& options, const TableAutovacuum& own,
                               double rows) {
  const double dead =
      static_cast<double>(own.vacuum_threshold.value_or(options.autovacuum_vacuum_threshold)) +
      own.vacuum_scale_factor.value_or(options.autovacuum_vacuum_scale_factor) * rows;
  const std::int64_t cap =
      own.vacuum_max_threshold.value_or(options.autovacuum_vacuum_max_threshold.value_or(-1));
  return cap >= 0 ? std::min(dead, static_cast<double>(cap)) : dead;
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

/// The ages at which things happen: vacuum_get_cutoffs.
struct FreezeAges {
  double row = 0;
  double aggressive = 0;
  double forced = 0;
  double failsafe = 0;
};

/// What one VACUUM has been told.
struct VacuumOrder {
  Bytes work_memory{};
  VacuumThrottle throttle{};
  FreezeAges ages{};
  IndexCleanup index_cleanup = IndexCleanup::auto_;
  int most_workers = 0;
  bool truncates = true;
  bool freezes_eagerly = false;
};

VacuumOrder autovacuum_order(const PostgresOptions& postgres, const TableOptions& table);
VacuumOrder order_of(const VacuumOptions& vacuum, const PostgresOptions& postgres,
                     const TableOptions& table);
/// The table's, when that VACUUM begins.
double age_at_start(const VacuumOptions& vacuum, const PostgresOptions& postgres,
                    const TableOptions& table);

double unfrozen_share(const TableOptions& table, bool loaded_frozen);
/// Of a table's unfrozen pages, the share with rows old enough to freeze once it has this `age`.
/// Those rows were written at an even rate.
double old_share(const TableOptions& table, const FreezeAges& ages, double age);
/// Of those pages, the share that it reads though they are all-visible.
double share_to_visit(const TableOptions& table, const VacuumOrder& order, double age);

/// parallel_vacuum_compute_workers, for one partition.
int index_workers(const VacuumOrder& order, const TableShape& table, std::int64_t partition);
/// should_attempt_truncation.
inline bool worth_truncating(std::int64_t empty_pages, std::int64_t pages) {
  return empty_pages > 0 && empty_pages >= std::min<std::int64_t>(1000, pages / 16);
}
/// An array of six-byte TIDs, and from version 17 a radix tree with a bitmap for a busy page.
double dead_item_bytes(int version, double items, double pages, double rows_per_page);

}  // namespace pgwhatif::sim
