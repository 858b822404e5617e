// [postgres]: the modelled settings, under PostgreSQL's names and with version 18's defaults.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "pgwhatif/units.hpp"

namespace pgwhatif {

enum class SynchronousCommit : std::uint8_t { off, local, remote_write, on, remote_apply };
enum class WalCompression : std::uint8_t { off, pglz, lz4, zstd };
enum class WalLevel : std::uint8_t { minimal, replica, logical };
enum class IoMethod : std::uint8_t { sync, worker, io_uring };
enum class HugePages : std::uint8_t { off, try_, on };
enum class RecoveryPrefetch : std::uint8_t { off, try_, on };

/// An empty optional is PostgreSQL's -1.
struct PostgresOptions {
  int version = 18;
  int max_connections = 100;
  Bytes shared_buffers = mebibytes(128);
  HugePages huge_pages = HugePages::try_;  ///< `try` finds none reserved.
  bool data_checksums = true;
  Duration deadlock_timeout = std::chrono::seconds(1);

  IoMethod io_method = IoMethod::worker;
  int io_workers = 3;
  Bytes io_combine_limit = kibibytes(128);
  int effective_io_concurrency = 16;
  int maintenance_io_concurrency = 16;

  Duration bgwriter_delay = std::chrono::milliseconds(200);
  int bgwriter_lru_maxpages = 100;
  double bgwriter_lru_multiplier = 2;
  Bytes bgwriter_flush_after = kibibytes(512);
  Bytes backend_flush_after{};

  WalLevel wal_level = WalLevel::replica;
  bool fsync = true;
  SynchronousCommit synchronous_commit = SynchronousCommit::on;
  bool full_page_writes = true;
  bool wal_log_hints = false;
  WalCompression wal_compression = WalCompression::off;
  bool wal_init_zero = true;
  bool wal_recycle = true;
  std::optional<Bytes> wal_buffers{};
  Bytes wal_segment_size = mebibytes(16);
  Duration wal_writer_delay = std::chrono::milliseconds(200);
  Bytes wal_writer_flush_after = mebibytes(1);
  Duration commit_delay{};
  int commit_siblings = 5;

  Duration checkpoint_timeout = std::chrono::minutes(5);
  double checkpoint_completion_target = 0.9;
  Bytes checkpoint_flush_after = kibibytes(256);
  Bytes max_wal_size = gibibytes(1);
  Bytes min_wal_size = mebibytes(80);

  Bytes maintenance_work_mem = mebibytes(64);
  Bytes vacuum_buffer_usage_limit = mebibytes(2);
  Duration vacuum_cost_delay{};
  int vacuum_cost_limit = 200;
  int vacuum_cost_page_hit = 1;
  int vacuum_cost_page_miss = 2;
  int vacuum_cost_page_dirty = 20;

  bool autovacuum = true;
  int autovacuum_max_workers = 3;
  Duration autovacuum_naptime = std::chrono::minutes(1);
  std::optional<Bytes> autovacuum_work_mem{};
  std::optional<Duration> autovacuum_vacuum_cost_delay = std::chrono::milliseconds(2);
  std::optional<int> autovacuum_vacuum_cost_limit{};
  std::int64_t autovacuum_vacuum_threshold = 50;
  double autovacuum_vacuum_scale_factor = 0.2;
  std::optional<std::int64_t> autovacuum_vacuum_max_threshold = 100'000'000;
  std::optional<std::int64_t> autovacuum_vacuum_insert_threshold = 1000;
  double autovacuum_vacuum_insert_scale_factor = 0.2;
  std::int64_t autovacuum_analyze_threshold = 50;
  double autovacuum_analyze_scale_factor = 0.1;
  std::int64_t autovacuum_freeze_max_age = 200'000'000;

  Bytes logical_decoding_work_mem = mebibytes(64);

  std::string synchronous_standby_names{};
  Duration wal_sender_timeout = std::chrono::minutes(1);
  bool hot_standby_feedback = false;
  RecoveryPrefetch recovery_prefetch = RecoveryPrefetch::try_;
  Duration archive_timeout{};

  /// Settings that would matter and are not modelled, as given. Each becomes a warning.
  std::map<std::string, std::string> unmodelled{};

  Bytes work_mem = mebibytes(4);
  double hash_mem_multiplier = 2;
  Bytes gin_pending_list_limit = mebibytes(4);

  int max_parallel_maintenance_workers = 2;
  std::int64_t vacuum_freeze_min_age = 50'000'000;
  std::int64_t vacuum_freeze_table_age = 150'000'000;
  std::int64_t vacuum_failsafe_age = 1'600'000'000;
  double vacuum_max_eager_freeze_failure_rate = 0.03;
  bool vacuum_truncate = true;
};

}  // namespace pgwhatif
