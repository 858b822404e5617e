// The jobs that `measure` can time: [vacuum], [create_index], [backfill], [rewrite] and [decode].
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/start.hpp"
#include "pgwhatif/units.hpp"

namespace pgwhatif {

/// What a run times: the workload for its duration, or one job until it is done.
enum class Measure : std::uint8_t { transactions, vacuum, decode, create_index, backfill, rewrite };

enum class VacuumStarter : std::uint8_t { user, autovacuum, wraparound };
enum class IndexCleanup : std::uint8_t { auto_, on, off };

/// The work that a VACUUM finds, in the terms of its report. It comes on top of [start]'s.
struct VacuumWork {
  std::int64_t scanned_pages = 0;
  std::int64_t changed_pages = 0;  ///< Pruned, frozen or set all-visible by the scan.
  std::int64_t frozen_pages = 0;   ///< Of those.
  std::int64_t dead_rows = 0;
  std::int64_t dead_items = 0;  ///< That indexes point to, pruned before or not.
  std::int64_t dead_item_pages = 0;
  std::int64_t changed_index_pages = 0;
  std::int64_t unremovable_rows = 0;
  std::int64_t empty_pages = 0;  ///< At the table's end, once it is done.
  double cached_share = 0;       ///< Of the pages that it needs, those in shared buffers.
  double dirty_share = 0;        ///< Of those.
  double imaged_share = 0;  ///< Of the pages that it changes, those imaged since the checkpoint.
  bool in_page_cache = false;
};

/// The VACUUM that `measure = "vacuum"` times.
struct VacuumOptions {
  std::string table{};  ///< Empty: the largest.
  bool freeze = false;
  bool under_load = false;  ///< The workload's clients run beside it.
  VacuumStarter started_by = VacuumStarter::user;
  std::optional<int> parallel{};  ///< Empty: as many workers as it can use.
  IndexCleanup index_cleanup = IndexCleanup::auto_;
  bool process_toast = true;
  bool truncate = true;
  std::optional<double> xids_per_second{};  ///< Empty: the workload's.
  VacuumWork finds{};
};

/// The B-tree that `measure = "create_index"` builds.
struct CreateIndexOptions {
  std::string table{};    ///< Empty: the largest.
  std::string reindex{};  ///< One of the table's indexes, which then gives the next four.
  Bytes key_width{8};
  IndexOrder order = IndexOrder::random;
  double rows_per_value = 1;
  double row_share = 1;
  bool concurrently = false;
  bool under_load = false;
};

/// The batches of UPDATE or DELETE that `measure = "backfill"` times.
struct BackfillOptions {
  std::string table{};  ///< Empty: the largest.
  std::string index{};  ///< Each batch is a range of it. Empty: the table's first.
  DeadRowCause statement = DeadRowCause::update;
  std::int64_t rows = 0;  ///< Zero: all.
  std::int64_t batch_rows = 10'000;
  Duration pause{};
  std::string changes_index{};  ///< As in Operation.
  Bytes changed_bytes{8};
  bool under_load = false;
};

enum class RewriteMethod : std::uint8_t { vacuum_full, pg_repack };

/// The copy of a table and its indexes that `measure = "rewrite"` times.
struct RewriteOptions {
  std::string table{};  ///< Empty: the largest.
  RewriteMethod method = RewriteMethod::vacuum_full;
  double bloat = 0;  ///< The share of the table, as it is described, that is free space.
  bool under_load = false;
};

/// A logical replication slot and its consumer.
struct DecodeOptions {
  bool enabled = false;  ///< Decodes beside the workload. `measure = "decode"` needs no switch.
  std::int64_t backlog_transactions = 0;  ///< The workload's, committed before a clean restart.
  Bytes backlog_size{};                   ///< The same, given as WAL.
  double consumer_rows_per_second = 0;    ///< Zero: no limit.
  bool under_load = false;                ///< The workload's clients run while the backlog drains.
};

}  // namespace pgwhatif
