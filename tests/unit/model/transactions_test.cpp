#include <gtest/gtest.h>

#include <cmath>

#include "support/scenarios.hpp"

namespace pgwhatif::testing {
namespace {

const Overrides kCached{{"dataset.pgbench_scale", "2"},
                        {"storage.data.iops", "0"},
                        {"storage.data.write_latency", "5ms"},
                        {"storage.data.latency_sigma", "0"}};

TEST(Wal, GroupCommitTakesTwoFlushesATransaction) {
  EXPECT_NEAR(run({{"workload.clients", "1"}}, kCached).latency_ms.mean, 5.2, 0.2);
  const Result crowded = run({{"workload.clients", "32"}}, kCached);
  EXPECT_NEAR(crowded.latency_ms.mean / crowded.wal.flush_ms, 2, 0.15);
}

TEST(Wal, CommitDelayGathersEveryClientIntoOneFlush) {
  const Result result = run({{"postgres.commit_delay", "1000"}}, kCached);
  EXPECT_NEAR(result.transactions / result.wal.flushes, 16, 0.1);
}

TEST(Wal, AsynchronousCommitDoesNotWait) {
  const Overrides asynchronous{{"postgres.synchronous_commit", "off"}, {"workload.duration", "1s"}};
  EXPECT_LT(run(asynchronous, kCached).latency_ms.p50, 1);
}

TEST(Wal, APageIsImagedOnceACheckpoint) {
  const Result result = run({{"dataset.fillfactor", "90"}}, kCached);
  const double pages = result.tables[0].heap_bytes / 8192;
  const double touched = pages * -std::expm1(-static_cast<double>(result.transactions) / pages);
  EXPECT_NEAR(result.per_transaction.full_page_images * result.transactions, touched,
              touched * 0.03);
  EXPECT_EQ(run({{"postgres.full_page_writes", "off"}}).per_transaction.full_page_images, 0);
}

TEST(Wal, MissingSegmentsStallCommits) {
  const Overrides slow{{"storage.data.throughput", "60MiB/s"}};
  const Result missing = run({{"start.wal_size", "0"}}, slow);
  const Result recycled = run({}, slow);
  EXPECT_GT(missing.wal.segments_created, 0);
  EXPECT_EQ(recycled.wal.segments_created, 0);
  EXPECT_GT(missing.latency_ms.max, recycled.latency_ms.max + 100);
}

TEST(Checkpoints, ComeByTimeOrBySizeAndArePaced) {
  const Result timed = run({{"postgres.checkpoint_timeout", "30s"},
                            {"workload.duration", "65s"},
                            {"workload.rate", "100"}});
  EXPECT_EQ(timed.checkpoints.at(0).cause, "time");
  EXPECT_NEAR(timed.checkpoints[0].start_s, 30, 0.01);
  EXPECT_NEAR(timed.checkpoints[0].write_s, 27, 0.5);

  const Result sized = run({{"postgres.max_wal_size", "80MB"},
                            {"workload.duration", "15s"},
                            {"storage.data.wbt_latency", "0s"}});
  EXPECT_EQ(sized.checkpoints.at(0).cause, "wal");
  EXPECT_LE(sized.wal.peak_size_bytes, 112 << 20);
}

TEST(Heap, UpdatesAreHotOnlyWithRoomAndNoIndexedColumn) {
  EXPECT_LT(run().tables[0].hot_update_ratio, 0.05);
  EXPECT_GT(run({{"dataset.fillfactor", "90"}}).tables[0].hot_update_ratio, 0.99);
  const Result indexed =
      run({{"dataset.fillfactor", "90"},
           {"workload.transactions[0].operations[0].changes_index", "pgbench_accounts_pkey"}});
  EXPECT_EQ(indexed.tables[0].hot_update_ratio, 0);
}

TEST(RowLocks, OneBranchSerialisesCommits) {
  const Result result =
      run({{"dataset.pgbench_scale", "1"}, {"workload.mix", "tpcb-like"}}, kCached);
  EXPECT_NEAR(result.tps * result.wal.flush_ms / 1000, 0.95, 0.05);
  EXPECT_EQ(result.bottleneck.limit, "row locks");
}

TEST(RowLocks, DeadlocksAreBrokenAndReported) {
  const Result result = run({{"workload.transactions",
                              "[{name='swap', operations=[{kind='update', table='pgbench_tellers'},"
                              "{kind='update', table='pgbench_tellers'}]}]"},
                             {"workload.round_trip", "1ms"},
                             {"workload.duration", "20s"}},
                            kCached);
  EXPECT_GT(result.deadlocks, 0);
  EXPECT_GT(result.transactions, result.deadlocks);
  EXPECT_TRUE(warns(result, "deadlocks"));
}

TEST(Clients, EveryStatementTakesARoundTrip) {
  const Overrides distant{
      {"workload.mix", "tpcb-like"}, {"workload.clients", "1"}, {"workload.round_trip", "2ms"}};
  EXPECT_NEAR(run(distant, kCached).time_split_ms.at("client"), 7 * 2, 0.1);
}

TEST(Clients, OverloadBuildsABacklogThatLatencyCounts) {
  const Result served = run({{"workload.rate", "200"}});
  EXPECT_NEAR(served.tps, 200, 15);
  EXPECT_EQ(served.bottleneck.limit, "arrival rate");

  const Result overloaded = run({{"workload.rate", "3000"}});
  EXPECT_NEAR(overloaded.backlog_transactions, 15'000 - overloaded.transactions, 300);
  EXPECT_GT(overloaded.latency_ms.p99, 2000);
  EXPECT_TRUE(warns(overloaded, "Overload"));
}

TEST(Clients, TheRateFollowsItsPoints) {
  const Result result = run({{"workload.rate", "0"},
                             {"workload.duration", "10s"},
                             {"workload.rate_changes", "[{time='10s', rate=1000}]"}},
                            kCached);
  EXPECT_NEAR(result.timeline.at("tps").front(), 50, 25);
  EXPECT_NEAR(result.timeline.at("tps").back(), 950, 100);
}

TEST(Clients, AFixedBatchEndsTheRun) {
  const Result result =
      run({{"workload.mix", "batch-upsert"}, {"workload.total_transactions", "50"}});
  EXPECT_EQ(result.transactions, 50);
  EXPECT_NEAR(result.elapsed_s * result.tps, 50, 1e-6);
}

}  // namespace
}  // namespace pgwhatif::testing
