#include <gtest/gtest.h>

#include <set>

#include "access/mix.hpp"
#include "support/scenarios.hpp"

namespace pgwhatif::testing {
namespace {

Overrides own(const std::string& tables, const std::string& operations) {
  return {{"dataset.pgbench_scale", "0"},
          {"dataset.tables", tables},
          {"workload.transactions", "[{operations=" + operations + "}]"}};
}

std::string refusal(const std::string& tables, const std::string& operations) {
  try {
    small(own(tables, operations));
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Statements, AJoinsDemandIsThatOfItsLoops) {
  const sim::TableShapes tables = sim::shapes_of(
      {{.name = "orders", .rows = 100'000, .indexes = {{}}, .toast = {.share = 0.25}},
       {.name = "users", .rows = 1000, .indexes = {{}}}});
  const Operation outer{
      .kind = OperationKind::range_scan, .table = "orders", .rows = 20, .toast = true};
  const Operation inner{.table = "users", .step = StepLink::each_row, .times = 0.5};
  const sim::Mix mix = sim::compile({{.operations = {outer, inner}}}, tables);
  ASSERT_EQ(mix.types[0].statements.size(), 1U);
  std::vector<double> rows(tables.size());
  for (const sim::NodeDemand& demand : mix.demands(tables)) rows[demand.node->table] += demand.rows;
  EXPECT_EQ(rows, (std::vector<double>{20, 10, 20 * 0.25 * 3}));
}

TEST(Statements, ValuesThatWouldBeIgnoredAreRefused) {
  const std::string table =
      "[{name='t', rows=1000, indexes=[{name='k'}, {name='g', method='gin'}]}]";
  for (const auto& [operations, key] : std::initializer_list<std::pair<const char*, const char*>>{
           {"[{kind='lookup', step='each_row'}]", "operations[0].step"},
           {"[{kind='begin'}, {kind='lookup', step='next'}]", "operations[1].step"},
           {"[{kind='update', fetch='bitmap'}]", "operations[0].fetch"},
           {"[{kind='update', index='g'}]", "operations[0].index"},
           {"[{kind='update', changes_index='k, x'}]", "operations[0].changes_index"},
           {"[{kind='lookup', toast=true}]", "operations[0].toast"},
           {"[{kind='sort', probe_size='1MB'}]", "operations[0].probe_size"}}) {
    EXPECT_NE(refusal(table, operations).find(key), std::string::npos) << operations;
  }
  EXPECT_NE(refusal("[{name='t', heat=[{pages=0.1, reads=0.7}, {pages=0.1, reads=0.7}]}]",
                    "[{kind='insert'}]")
                .find("more than all of the reads"),
            std::string::npos);
}

TEST(Heat, ScatteredClassesHaveExactlyTheirPagesAndTheirShare) {
  constexpr std::int64_t kPages = 1000;
  const sim::Heat heat({{.pages = 0.1, .reads = 0.8}, {.pages = 0.3, .writes = 1}}, false, kPages);
  std::set<std::int64_t> hot;
  for (std::int64_t page = 0; page < kPages; ++page) {
    if (heat.popularity((static_cast<double>(page) + 0.5) / kPages) > 1) hot.insert(page);
  }
  ASSERT_EQ(hot.size(), 100U);
  EXPECT_GT(*hot.rbegin() - *hot.begin(), 900);
  Random random(1);
  int hits = 0;
  for (int draw = 0; draw < 10'000; ++draw) {
    hits += hot.contains(static_cast<std::int64_t>(heat.draw(random) * kPages)) ? 1 : 0;
  }
  EXPECT_NEAR(hits, 8200, 150);
}

TEST(WarmUp, CachesTheRowsThatSkewedRangesWillRead) {
  const Result result = run(own("[{name='t', rows=10000000, indexes=[{order='random'}]}]",
                                "[{kind='range_scan', rows=20, keys={distribution='hot_set', "
                                "hot_rows=0.00002, hot_share=1}}]"),
                            {{"workload.duration", "50ms"}});
  EXPECT_GT(result.transactions, 100);
  EXPECT_LT(result.per_transaction.device_reads, 0.1);
}

TEST(WarmUp, KeepsTheLastKeyOfEachTable) {
  const Result result =
      run(own("[{name='a', rows=10000000, indexes=[{}]}, {name='b', rows=10000000, indexes=[{}]}]",
              "[{kind='range_scan', table='a', keys={first=0.5, last=0.50001}},"
              "{kind='lookup', table='b', keys={last=0.00001}},"
              "{kind='range_scan', table='a', rows=20000, same_key=true}]"),
          {{"workload.duration", "200ms"}});
  EXPECT_GT(result.transactions, 20);
  EXPECT_LT(result.per_transaction.device_reads * result.transactions, 5) << "The indexes' roots.";
}

TEST(WarmUp, ASteadyStartUnderSkewReadsAsALongRunDoesAndAYoungOneMore) {
  const auto reads = [](const char* lead_in, const char* prior_transactions) {
    return run(own("[{name='t', rows=4000000, indexes=[{}], heat=[{pages=0.001, start=0, "
                   "reads=0.95},"
                   "{pages=0.2, start=0.1, reads=0.045}]}]",
                   "[{kind='lookup', rows=20}]"),
               {{"host.memory", "256MiB"},
                {"postgres.shared_buffers", "32MiB"},
                {"start.cache", "steady"},
                {"start.lead_in", lead_in},
                {"start.prior_transactions", prior_transactions},
                {"workload.rate", "2000"},
                {"workload.duration", "3s"}})
        .per_transaction.device_reads;
  };
  const double settled = reads("60s", "0");
  EXPECT_NEAR(reads("0s", "0"), settled, 0.2 * settled);
  EXPECT_GT(reads("0s", "1000"), 2 * settled);
}

TEST(Heat, PlacesTheRowsThatAnUnorderedIndexFinds) {
  const Result result =
      run(own("[{name='t', rows=10000000, indexes=[{order='random'}], "
              "heat=[{pages=0.001, reads=1}]}]",
              "[{kind='range_scan', rows=20}]"));
  EXPECT_LT(result.relations[0].client_buffer_reads, 0.5 * result.transactions);
}

TEST(RowLocks, WaitersForOneRowAreServedInTurn) {
  const Result result = run(own("[{name='counter', rows=1, indexes=[{}]}]", "[{kind='update'}]"),
                            {{"workload.clients", "64"}});
  EXPECT_NEAR(result.latency_ms.mean * result.tps / 1000, 64, 2);
  EXPECT_LT(result.latency_ms.p99, 1.3 * result.latency_ms.mean);
  EXPECT_GT(result.tables[0].hot_update_ratio, 0.95);
}

TEST(Partitions, AutovacuumVisitsOnlyTheOneThatIsFilling) {
  const Result result =
      run(own("[{name='t', rows=100000000, partitions=10000, indexes=[{order='random'}]}]",
              "[{kind='insert', rows=10}]"),
          {{"postgres.autovacuum_naptime", "4s"}, {"workload.rate", "100"}});
  ASSERT_EQ(result.autovacuum->runs.size(), 1U);
  EXPECT_LT(result.autovacuum->runs[0].pages_scanned, 200);
  EXPECT_LT(result.relations[1].buffer_reads, 100) << "New entries go to one partition's leaves.";
}

TEST(Spills, ReachTheDeviceOnlyWhenThePageCacheCannotHoldThem) {
  const auto written = [](const char* sort) {
    const Result result = run(own("[{name='t', rows=1000}]", sort),
                              {{"workload.clients", "1"}, {"workload.total_transactions", "2"}});
    return result.devices[0].writes.bytes_per_s * result.elapsed_s / 2 /
           result.per_transaction.temp_bytes;
  };
  EXPECT_EQ(written("[{kind='sort', rows=50000, width='100B'}]"), 0);
  EXPECT_GT(written("[{kind='sort', rows=4000000, width='100B'}]"), 0.7);
}

TEST(Pools, ShareTheDeviceAndAreReportedApart) {
  const Overrides light{{"workload.rate", "200"}, {"storage.data.wbt_latency", "0s"}};
  const Result alone = run(light);
  const Result beside =
      run({{"workload.pools", "[{name='batch', mix='select-only', clients=32}]"}}, light);
  EXPECT_NEAR(beside.tps, alone.tps, 10);
  EXPECT_GT(beside.latency_ms.mean, 5 * alone.latency_ms.mean);
  ASSERT_EQ(beside.pools.size(), 1U);
  EXPECT_NEAR(beside.pools[0].tps * beside.pools[0].latency_ms.mean / 1000, 32, 1);
}

}  // namespace
}  // namespace pgwhatif::testing
