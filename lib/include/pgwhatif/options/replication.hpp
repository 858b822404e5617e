// [replication]: everything that feeds on the primary's WAL, and the failures that it guards
// against.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgwhatif/options/host.hpp"
#include "pgwhatif/options/storage.hpp"
#include "pgwhatif/units.hpp"

namespace pgwhatif {

struct StandbyOptions {
  std::string name{};
  LatencyDistribution round_trip{.median = std::chrono::microseconds(600)};
  double round_trip_sigma = 0.1;
  Throughput bandwidth{620e6};        ///< Zero: no limit.
  bool same_zone = false;             ///< It is lost with the primary's zone.
  bool shares_cores = false;          ///< It runs on the primary's cores, as in a test set-up.
  Duration query_duration{};          ///< Of the queries that follow each other on it.
  std::optional<HostOptions> host{};  ///< Empty: as the primary's.
  std::optional<StorageOptions> storage{};  ///< Empty: as the primary's.
};

/// WAL-G and an object store, with WAL-G's defaults and S3's timings.
struct ArchiveOptions {
  int upload_concurrency = 16;
  int download_concurrency = 10;
  LatencyDistribution request_latency{.median = std::chrono::milliseconds(60)};
  Throughput stream_throughput{90e6};
  Throughput bandwidth{780e6};  ///< Of all streams together. Zero: no limit.
  double compression_ratio = 2.1;
  Throughput compression_speed = mebibytes_per_second(520);
  std::optional<Duration> backup_start{};        ///< A base backup begins at this time.
  Duration backup_age = std::chrono::hours(12);  ///< Of the one that a restore starts from.
};

enum class FailureKind : std::uint8_t {
  standby_slows,
  standby_dies,
  primary,
  zone,
  region,
  restart,
  reboot
};

struct FailureOptions {
  FailureKind kind = FailureKind::primary;
  Duration time{};
  std::string standby{};
  Duration delay = std::chrono::milliseconds(50);  ///< Added to a slow standby's round trip.
};

enum class FailoverManager : std::uint8_t { patroni, repmgr };

struct FailoverOptions {
  FailoverManager manager = FailoverManager::patroni;
  Duration ttl = std::chrono::seconds(30);
  Duration loop_wait = std::chrono::seconds(10);
  Duration monitor_interval = std::chrono::seconds(2);
  int reconnect_attempts = 6;
  Duration reconnect_interval = std::chrono::seconds(10);
  std::string promote{};  ///< Empty: the most advanced standby.
  Duration promotion = std::chrono::seconds(2);
  Duration replacement = std::chrono::minutes(3);  ///< Until a new host is up.
  std::optional<Duration> p99_target{};            ///< Empty: 1.5 times p99 before the failure.
};

enum class CaptureTool : std::uint8_t { clickpipes, peerdb, walshadow };

/// A feed into ClickHouse. An empty optional takes the tool's own figure.
struct ChangeCaptureOptions {
  CaptureTool tool = CaptureTool::clickpipes;
  std::optional<Duration> sync_interval{};
  std::optional<std::int64_t> batch_rows{};
  std::optional<double> ingest_rows_per_second{};
  Duration batch_overhead = std::chrono::milliseconds(500);
  double compression_ratio = 10;
};

/// Scans of a whole table, beside the transactions.
struct AnalyticsOptions {
  std::string table{};  ///< Empty: the largest.
  double scans_per_minute = 6;
  int clients = 2;
  double pushed_down = 0;    ///< The share of the scans that ClickHouse answers.
  double history_moved = 0;  ///< The share of the table's rows that only ClickHouse keeps.
};

struct ReplicationOptions {
  std::vector<StandbyOptions> standbys{};
  std::optional<ArchiveOptions> archive{};
  std::vector<FailureOptions> failures{};
  FailoverOptions failover{};
  std::optional<ChangeCaptureOptions> change_capture{};
  std::optional<AnalyticsOptions> analytics{};
};

}  // namespace pgwhatif
