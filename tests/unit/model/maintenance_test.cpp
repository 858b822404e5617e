#include <gtest/gtest.h>

#include "support/scenarios.hpp"

namespace pgwhatif::testing {
namespace {

// 16,394 heap pages and 2,733 leaves.
const Overrides kVacuum{{"measure", "vacuum"},
                        {"start.cache", "cold"},
                        {"dataset.pgbench_scale", "10"},
                        {"start.dead_rows.cause", "delete"},
                        {"start.dead_rows.count", "122000"}};

VacuumResult vacuum(const Overrides& changes = {}) { return run(changes, kVacuum).vacuum.value(); }

TEST(Vacuum, SkipsVisiblePagesButReadsTheWholeIndex) {
  const Result result = run({}, kVacuum);
  EXPECT_EQ(result.vacuum->rows_removed, 122'000);
  EXPECT_EQ(result.vacuum->pages_scanned, 2000);
  EXPECT_NEAR(result.vacuum->buffer_reads, 2 * 2000 + 2733, 300);
  EXPECT_EQ(result.tables[0].dead_rows, 0);
}

TEST(Vacuum, ReadsThroughShortVisibleRuns) {
  const VacuumResult result =
      vacuum({{"start.dead_rows.count", "1000"}, {"start.dead_rows.stride", "1000"}});
  EXPECT_EQ(result.pages_scanned, 16'394);
}

TEST(Vacuum, BypassesTheIndexForFewPages) {
  EXPECT_EQ(vacuum({{"start.dead_rows.count", "10000"}}).index_scans, 0);
}

TEST(Vacuum, RepeatsIndexPassesWhenMemoryIsShort) {
  const Overrides short_of_memory{{"postgres.maintenance_work_mem", "1MB"},
                                  {"start.dead_rows.count", "600000"}};
  EXPECT_EQ(vacuum(short_of_memory).index_scans, 1);
  EXPECT_EQ(simulate(replace(small(short_of_memory, kVacuum), {{"postgres.version", "16"}}))
                .vacuum->index_scans,
            4);
}

TEST(Vacuum, SleepsForItsCost) {
  const VacuumResult result = vacuum({{"postgres.vacuum_cost_delay", "2ms"}});
  const double cost = result.buffer_hits + 2 * result.buffer_reads + 20 * result.buffers_dirtied;
  EXPECT_NEAR(result.cost_delay_s, cost / 200 * 0.002, 0.01);
}

TEST(Vacuum, FreezingVisitsEveryUnfrozenPage) {
  const VacuumResult result = vacuum({{"vacuum.freeze", "true"}, {"dataset.frozen", "false"}});
  EXPECT_EQ(result.pages_scanned, 16'394);
  EXPECT_GT(result.pages_frozen, 14'000);
}

TEST(Vacuum, ReadStreamsHideTheLatencyOfScatteredPages) {
  const Overrides scattered{{"start.dead_rows.count", "400"},
                            {"start.dead_rows.stride", "2500"},
                            {"storage.data.iops", "0"},
                            {"storage.data.read_latency", "5ms"}};
  Overrides older = scattered;
  older.emplace_back("postgres.version", "17");
  EXPECT_LT(vacuum(scattered).heap_scan_s * 2, vacuum(older).heap_scan_s);
}

// Updates that are never HOT, on a table that is cached.
const Overrides kChurn{
    {"dataset.pgbench_scale", "2"},
    {"workload.transactions[0].operations[0].changes_index", "pgbench_accounts_pkey"},
    {"workload.transactions[0].operations[0].rows", "10"},
    {"workload.rate", "150"},
    {"workload.duration", "90s"},
    {"postgres.autovacuum_naptime", "2s"},
    {"postgres.autovacuum_vacuum_scale_factor", "0.05"}};

TEST(Autovacuum, BoundsDeadRows) {
  const Result vacuumed = run({}, kChurn);
  EXPECT_TRUE(vacuumed.autovacuum->keeps_up) << vacuumed.autovacuum->summary;
  EXPECT_GT(vacuumed.autovacuum->runs.size(), 5U);
  EXPECT_LT(vacuumed.tables[0].dead_rows, 20'000);
  EXPECT_GT(run({{"postgres.autovacuum", "off"}}, kChurn).tables[0].dead_rows, 130'000);
}

TEST(Autovacuum, NamesWhatHoldsItBack) {
  EXPECT_EQ(
      run({{"postgres.autovacuum_vacuum_cost_delay", "100ms"}}, kChurn).autovacuum->held_back_by,
      "cost limit");
  const Result held = run({{"workload.old_snapshot", "1h"}}, kChurn);
  EXPECT_EQ(held.autovacuum->held_back_by, "old snapshot");
  EXPECT_GT(held.tables[0].bloat_ratio, 0.35);
}

TEST(Autovacuum, FollowsATablesOwnInsertThreshold) {
  const auto passes = [](const std::string& own) {
    const std::string table = "[{name='t', rows=1000, autovacuum={" + own + "}}]";
    const Overrides inserts{
        {"dataset.pgbench_scale", "0"},
        {"dataset.tables", table},
        {"workload.transactions", "[{operations=[{kind='insert', table='t'}]}]"},
        {"workload.rate", "500"},
        {"workload.duration", "20s"},
        {"postgres.autovacuum_naptime", "1s"}};
    return run({}, inserts).autovacuum->runs.size();
  };
  EXPECT_EQ(passes("vacuum_insert_threshold=-1"), 0U);
  EXPECT_EQ(passes("vacuum_insert_threshold=4000, vacuum_insert_scale_factor=0"), 2U);
  EXPECT_GT(passes(""), 2U);
}

TEST(Autovacuum, LetsNewRowsReuseTheSpaceOfDeletedOnes) {
  const Overrides queue{
      {"workload.transactions",
       "[{name='turn', operations=[{kind='delete', table='pgbench_accounts', rows=10},"
       "{kind='insert', table='pgbench_accounts', rows=10}]}]"}};
  Overrides unvacuumed = queue;
  unvacuumed.emplace_back("postgres.autovacuum", "off");
  EXPECT_LT(run(queue, kChurn).tables[0].bloat_ratio * 2,
            run(unvacuumed, kChurn).tables[0].bloat_ratio);
}

const Overrides kDrain{{"measure", "decode"},
                       {"start.cache", "cold"},
                       {"postgres.wal_level", "logical"},
                       {"decode.backlog_size", "100MiB"},
                       {"storage.data.throughput", "20MiB/s"},
                       {"storage.data.bucket_depth", "0s"}};

TEST(Decoding, DrainsAtTheDevicesSpeedOrTheConsumers) {
  EXPECT_NEAR(run({}, kDrain).decode->elapsed_s, 5, 0.1);
  const Result limited = run({{"decode.consumer_rows_per_second", "100"}}, kDrain);
  EXPECT_GT(limited.decode->elapsed_s, 50);
  EXPECT_EQ(limited.bottleneck.limit, "consumer");
}

TEST(Decoding, SpillsOnlyTransactionsThatOutgrowItsMemory) {
  const Overrides large{{"workload.transactions[0].operations[0].rows", "2000"},
                        {"workload.transactions[0].operations[0].adjacent", "true"}};
  EXPECT_EQ(run(large, kDrain).decode->spilled_bytes, 0);
  Overrides tight = large;
  tight.emplace_back("postgres.logical_decoding_work_mem", "64kB");
  EXPECT_GT(run(tight, kDrain).decode->spilled_bytes, 10e6);
}

TEST(Decoding, ASlowConsumerRetainsWalUntilTheDiskIsFull) {
  const Overrides beside{{"decode.enabled", "true"},
                         {"postgres.wal_level", "logical"},
                         {"workload.duration", "20s"},
                         {"storage.data.size", "10GiB"}};
  EXPECT_LT(run({}, beside).decode->lag_s, 0.1);
  const Result lagging = run({{"decode.consumer_rows_per_second", "100"}}, beside);
  EXPECT_GT(lagging.decode->lag_s, 15);
  const double room = 10.0 * (1 << 30) - lagging.caches.dataset_bytes;
  const std::vector<double>& lag = lagging.timeline.at("decode_lag_bytes");
  const double late_growth = (lag[19] - lag[9]) / 10;
  EXPECT_NEAR(*lagging.decode->disk_full_s, 20 + (room - lag[19]) / late_growth, 1);
}

}  // namespace
}  // namespace pgwhatif::testing
