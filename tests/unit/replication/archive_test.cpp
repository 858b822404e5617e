#include "unit/replication/support.hpp"

namespace pgwhatif::testing {
namespace {

constexpr double kMebibyte = 1 << 20;

const Overrides kTrickle{
    {"replication.archive", "{}"}, {"workload.rate", "10"}, {"workload.duration", "100s"}};

/// Every update writes page images, and so about 7 MB of WAL a second fill segments of 1 MiB.
const Overrides kFlood{{"replication.archive", "{}"},    {"postgres.wal_segment_size", "1MB"},
                       {"dataset.pgbench_scale", "200"}, {"workload.clients", "4"},
                       {"workload.rate", "500"},         {"workload.duration", "10s"}};

TEST(Archive, WithoutATimeoutAQuietServerArchivesNothing) {
  const Result result = run_primary(kTrickle);
  EXPECT_EQ(result.archive->segments, 0);
  EXPECT_NEAR(result.archive->recovery_point_s.max, 100, 1);
  EXPECT_TRUE(warns(result, "No segment reached the archive"));
}

TEST(Archive, TheTimeoutBoundsTheRecoveryPoint) {
  const Result result = run_primary(kTrickle, {{"postgres.archive_timeout", "10s"}});
  EXPECT_EQ(result.archive->segments, 9);
  EXPECT_NEAR(result.archive->recovery_point_s.p50, 5, 0.3);
  EXPECT_NEAR(result.archive->recovery_point_s.max, 10, 0.3);
  EXPECT_NEAR(result.archive->uploaded_bytes, result.wal.bytes * 0.9 / 2.1, result.wal.bytes * 0.05)
      << "the empty rest of a segment compresses to nothing";
}

TEST(Archive, SwitchesAndCheckpointsDoNotKeepEachOtherGoing) {
  const Result result =
      run_primary(kTrickle, {{"postgres.archive_timeout", "2s"},
                             {"postgres.checkpoint_timeout", "5s"},
                             {"workload.rate", "10"},
                             {"workload.rate_changes", R"([{time="10s", rate=0}])"}});
  EXPECT_GT(result.archive->segments, 0);
  EXPECT_LT(result.checkpoints.size(), 6);
}

TEST(Archive, AnIdleServerSwitchesNoSegments) {
  const Result result =
      run_primary(kTrickle, {{"postgres.archive_timeout", "10s"}, {"workload.mix", "select-only"}});
  EXPECT_EQ(result.archive->segments, 0);
  EXPECT_EQ(result.archive->recovery_point_s.max, 0);
  EXPECT_FALSE(warns(result, "No segment reached the archive"));
}

TEST(Archive, ABusyServerLagsByHalfASegmentAndAnUpload) {
  const Result result = run_primary(kFlood, {{"replication.archive.request_latency", "50ms"}});
  const double fill_s = kMebibyte / (result.wal.bytes / result.elapsed_s);
  EXPECT_NEAR(result.archive->segments, result.wal.bytes / kMebibyte, 2);
  EXPECT_NEAR(result.archive->recovery_point_s.mean, fill_s / 2 + 0.06, 0.025);
  EXPECT_FALSE(warns(result, "archive"));
}

TEST(Archive, ParallelUploadsHideTheStoresLatency) {
  const Overrides distant = kFlood + Overrides{{"replication.archive.request_latency", "500ms"}};
  EXPECT_LT(run_primary(distant).archive->recovery_point_s.max, 2);
  const Result single = run_primary(distant, {{"replication.archive.upload_concurrency", "1"}});
  EXPECT_NEAR(single.archive->segments, 10 / 0.54, 4);
  EXPECT_GT(single.archive->recovery_point_s.max, 5);
}

TEST(Archive, ANarrowNetworkLeavesABacklogInPgWal) {
  const Result result = run_primary(kFlood, {{"replication.archive.bandwidth", "1MB/s"},
                                             {"replication.archive.compression_ratio", "3"},
                                             {"postgres.min_wal_size", "2MB"},
                                             {"postgres.max_wal_size", "16MB"}});
  EXPECT_NEAR(result.archive->uploaded_bytes, 10e6, 0.7e6);
  EXPECT_NEAR(result.archive->backlog_bytes, result.wal.bytes - 30e6, 3e6);
  EXPECT_GE(result.wal.peak_size_bytes, result.archive->backlog_bytes);
  EXPECT_EQ(result.timeline.at("archive_backlog_bytes").back(), result.archive->backlog_bytes);
  EXPECT_TRUE(warns(result, "archive falls behind"));
}

TEST(Archive, CompressionTakesThePrimarysCpu) {
  const Result quick = run_primary(kFlood, {{"replication.archive.compression_speed", "100GB/s"}});
  const Result slow = run_primary(kFlood, {{"replication.archive.compression_speed", "10MB/s"}});
  EXPECT_NEAR(slow.cpu_busy_cores - quick.cpu_busy_cores, slow.wal.bytes / 10 / 10e6, 0.05);
}

TEST(Archive, AReplicaFedFromItLagsByItsPolling) {
  const ArchiveResult archive =
      *run_primary(kTrickle, {{"postgres.archive_timeout", "3s"}}).archive;
  EXPECT_NEAR(archive.replica_lag_s.mean - archive.recovery_point_s.mean, 5 / 2.0, 0.5);
  EXPECT_LT(archive.replica_lag_s.max, 3 + 5 + 0.5);
}

TEST(BaseBackup, GoesAtThePaceOfItsSlowestPart) {
  const Overrides idle{{"replication.archive.backup_start", "1s"},
                       {"dataset.pgbench_scale", "20"},
                       {"start.cache", "cold"},
                       {"workload.rate", "1"},
                       {"workload.duration", "40s"}};
  const Result by_device = run_primary(idle, {{"storage.data.throughput", "20MB/s"}});
  const double bytes = by_device.caches.dataset_bytes;
  EXPECT_NEAR(*by_device.archive->backup_s, bytes / 20e6, 1);
  const Result by_network = run_primary(idle, {{"replication.archive.bandwidth", "5MB/s"}});
  EXPECT_NEAR(*by_network.archive->backup_s, bytes / 2.1 / 5e6, 1);
  const Result projected =
      run_primary(idle, {{"storage.data.throughput", "20MB/s"}, {"workload.duration", "6s"}});
  EXPECT_NEAR(*projected.archive->backup_s, bytes / 20e6, 1);
  EXPECT_TRUE(warns(run_primary(idle, {{"workload.duration", "500ms"}}), "backup_start"));
}

TEST(BaseBackup, CompetesForTheDevice) {
  const Overrides archived{{"replication.archive", "{}"}, {"storage.data.throughput", "40MiB/s"}};
  EXPECT_LT(run({{"replication.archive.backup_start", "0s"}}, archived).tps,
            run({}, archived).tps * 0.8);
}

TEST(BaseBackup, EvictsWhatTransactionsHadCached) {
  const Overrides hot{{"replication.archive", "{}"},
                      {"dataset.pgbench_scale", "60"},
                      {"postgres.shared_buffers", "8MB"},
                      {"workload.mix", "select-only"},
                      {"workload.transactions[0].operations[0].keys.last", "0.2"},
                      {"workload.rate", "500"},
                      {"workload.duration", "10s"}};
  EXPECT_LT(
      run_primary(hot, {{"replication.archive.backup_start", "0s"}}).caches.page_cache_hit_ratio,
      run_primary(hot).caches.page_cache_hit_ratio - 0.05);
}

TEST(Restore, DownloadsTheBaseAndReplaysWhatFollows) {
  const Overrides hour =
      kFlood + Overrides{{"replication.archive.backup_age", "1h"}, {"workload.duration", "2s"}};
  const Result narrow = run_primary(hour, {{"replication.archive.bandwidth", "10MB/s"}});
  const double wal_bytes = narrow.wal.bytes / narrow.elapsed_s * 3600;
  const ArchiveResult& archive = *narrow.archive;
  EXPECT_NEAR(archive.restore_download_s, narrow.caches.dataset_bytes / 2.1 / 10e6, 1);
  EXPECT_NEAR(archive.restore_replay_s, wal_bytes / 2.1 / 10e6, 1);
  EXPECT_EQ(archive.restore_s, archive.restore_download_s + archive.restore_replay_s);

  const Result few_iops = run_primary(hour, {{"storage.data.write_iops", "2000"}});
  EXPECT_NEAR(few_iops.archive->restore_replay_s,
              few_iops.per_transaction.full_page_images * few_iops.tps * 3600 / 2000, 20);
  const Result slow_cpu = run_primary(hour, {{"host.cpu.replay_record", "1ms"}});
  EXPECT_NEAR(slow_cpu.archive->restore_replay_s /
                  (slow_cpu.per_transaction.wal_records * slow_cpu.tps * 3600 * 0.001),
              1, 0.03);
}

}  // namespace
}  // namespace pgwhatif::testing
