#include "unit/replication/support.hpp"

namespace pgwhatif::testing {
namespace {

Overrides capture(const std::string& options) {
  return {{"postgres.wal_level", "logical"},
          {"replication.change_capture", "{" + options + "}"},
          {"workload.rate", "100"},
          {"workload.duration", "40s"}};
}

TEST(ChangeCapture, ARowWaitsHalfAnIntervalAndALoad) {
  for (const std::string tool : {"clickpipes", "peerdb", "walshadow"}) {
    SCOPED_TRACE(tool);
    const Result result = run_primary(
        capture("tool='" + tool +
                "', sync_interval='6s', ingest_rows_per_second=600, batch_overhead='2s'"));
    const ChangeCaptureResult& feed = *result.change_capture;
    EXPECT_NEAR(feed.freshness_s.p50, 6 / 2.0 + 1 + 2, 0.2);
    EXPECT_NEAR(feed.freshness_s.max, 6 + 1 + 2, 0.2);
    EXPECT_NEAR(feed.rows_per_s, result.tps, 5);
    EXPECT_FALSE(warns(result, "falls behind"));
  }
}

TEST(ChangeCapture, AFullBatchClosesEarly) {
  const Result result = run_primary(capture("batch_rows=200, batch_overhead='0s'"));
  EXPECT_NEAR(result.change_capture->freshness_s.p50, 200 / 100.0 / 2, 0.1);
}

TEST(ChangeCapture, ARunShorterThanABatchSaysSo) {
  const Result result = run_primary(capture("tool='peerdb'"));
  EXPECT_NEAR(result.change_capture->backlog_rows, result.transactions, 1);
  EXPECT_TRUE(warns(result, "No batch reached ClickHouse"));
}

TEST(ChangeCapture, ASlowSinkLeavesABacklog) {
  for (const std::string tool : {"clickpipes", "walshadow"}) {
    SCOPED_TRACE(tool);
    const Result result = run_primary(capture(
        "tool='" + tool + "', sync_interval='1s', batch_rows=50, ingest_rows_per_second=50"));
    EXPECT_NEAR(result.change_capture->rows_per_s, 50, 3);
    EXPECT_NEAR(result.change_capture->backlog_rows, result.transactions - 50.0 * 40, 150);
    EXPECT_NEAR(result.change_capture->freshness_s.max, 40 / 2.0, 2);
    EXPECT_TRUE(warns(result, "Change capture falls behind"));
  }
}

TEST(ChangeCapture, OnlyASlotRetainsWalAndDecodesOnThePrimary) {
  const Overrides small_wal{{"postgres.wal_segment_size", "1MB"},
                            {"postgres.min_wal_size", "2MB"},
                            {"postgres.max_wal_size", "4MB"},
                            {"host.cpu.decode_change", "100us"}};
  const Result slot = run_primary(capture("tool='peerdb', sync_interval='30s'"), small_wal);
  const Result physical = run_primary(capture("tool='walshadow', sync_interval='30s'"), small_wal);
  EXPECT_NEAR(slot.change_capture->peak_retained_bytes / slot.wal.bytes, 30.5 / 40, 0.05);
  EXPECT_GE(slot.wal.peak_size_bytes, slot.change_capture->peak_retained_bytes);
  EXPECT_EQ(physical.change_capture->peak_retained_bytes, 0);
  EXPECT_LT(physical.wal.peak_size_bytes, 8 << 20);
  // A row, BEGIN and COMMIT for each transaction.
  EXPECT_NEAR(slot.change_capture->primary_cpu_cores, 100 * 3 * 100e-6, 0.006);
  EXPECT_LT(physical.change_capture->primary_cpu_cores, 0.006);
}

const Overrides kScans{{"postgres.wal_level", "logical"},
                       {"replication.change_capture.tool", "walshadow"},
                       {"replication.analytics", "{scans_per_minute=30, clients=4}"},
                       {"dataset.pgbench_scale", "30"},
                       {"storage.data.throughput", "100MiB/s"},
                       {"workload.clients", "8"},
                       {"workload.rate", "200"},
                       {"workload.duration", "20s"}};

TEST(Offload, ScansRaiseP99UntilTheyArePushedDown) {
  const Result shared = run_primary(kScans);
  const Result pushed = run_primary(kScans, {{"replication.analytics.pushed_down", "1"}});
  const Result alone = run_primary(kScans, {{"replication.analytics", "none"}});
  EXPECT_GT(shared.analytics->scans, 0);
  EXPECT_GT(shared.latency_ms.p99, 3 * alone.latency_ms.p99);
  EXPECT_EQ(pushed.analytics->mean_scans_running, 0);
  EXPECT_EQ(pushed.latency_ms.p99, alone.latency_ms.p99);
}

TEST(Offload, TheShareThatIsNotPushedDownStays) {
  const Overrides many{{"dataset.pgbench_scale", "1"},
                       {"workload.rate", "1"},
                       {"workload.duration", "60s"},
                       {"replication.analytics.scans_per_minute", "400"},
                       {"replication.analytics.pushed_down", "0.75"}};
  const Result result = run_primary(kScans, many);
  const AnalyticsResult& analytics = *result.analytics;
  EXPECT_NEAR(analytics.scans, 100, 30);
  EXPECT_NEAR(analytics.mean_scans_running / (analytics.scans / 60 * analytics.scan_s.mean), 1,
              0.05);
  EXPECT_FALSE(warns(result, "scans"));
}

TEST(Offload, MoreScansThanThePrimaryCanRunAreReported) {
  EXPECT_TRUE(warns(run_primary(kScans, {{"replication.analytics.scans_per_minute", "600"},
                                         {"workload.duration", "5s"}}),
                    "scans were still waiting"));
}

TEST(Offload, MovingHistoryOutLetsTheRestFitInMemory) {
  const Overrides pushed =
      kScans + Overrides{{"replication.analytics.pushed_down", "1"}, {"workload.duration", "3s"}};
  const Result whole = run_primary(pushed);
  const Result recent = run_primary(pushed, {{"replication.analytics.history_moved", "0.8"}});
  EXPECT_EQ(recent.tables[0].rows, whole.tables[0].rows / 5);
  EXPECT_NEAR(recent.analytics->moved_bytes / whole.caches.dataset_bytes, 0.8, 0.01);
  EXPECT_NEAR(recent.analytics->stored_bytes, 3e6 * 97 / 10, 100);
  EXPECT_GT(whole.per_transaction.device_reads, 0.4);
  EXPECT_LT(recent.per_transaction.device_reads, 0.01);
}

TEST(Offload, DeadRowsMustFitInWhatIsLeft) {
  EXPECT_THROW(run_primary(kScans, {{"replication.analytics.history_moved", "0.9"},
                                    {"start.dead_rows.count", "1000000"}}),
               InputError);
}

}  // namespace
}  // namespace pgwhatif::testing
