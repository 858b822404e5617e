// VACUUM beyond one plain pass: its options, a table's age, and the work of a report.
#include <gtest/gtest.h>

#include "pgwhatif/estimate.hpp"
#include "support/scenarios.hpp"

namespace pgwhatif::testing {
namespace {

// 17,242 heap pages, and three indexes of 2,733 leaves.
const Overrides kThreeIndexes{
    {"measure", "vacuum"},
    {"start.cache", "cold"},
    {"dataset.pgbench_scale", "0"},
    {"dataset.tables", R"([{ name = "t", rows = 1000000, row_width = "110B", )"
                       R"(indexes = [{ name = "a" }, { name = "b" }, { name = "c" }] }])"}};
const Overrides kDeleted{{"start.dead_rows.cause", "delete"}, {"start.dead_rows.count", "100000"}};
constexpr double kHeapPages = 17'242;

Scenario of_three_indexes(const Overrides& first, const Overrides& then = {}) {
  return replace(small(first, kThreeIndexes), then);
}
VacuumResult vacuumed(const Overrides& first, const Overrides& then = {}) {
  return simulate(of_three_indexes(first, then)).vacuum.value();
}

TEST(VacuumInFull, WorkersShareOutTheIndexes) {
  const Scenario slow = of_three_indexes(kDeleted, {{"storage.data.iops", "0"},
                                                    {"storage.data.throughput", "0MiB/s"},
                                                    {"storage.data.read_latency", "5ms"},
                                                    {"postgres.version", "16"}});
  const VacuumResult parallel = simulate(slow).vacuum.value();
  const VacuumResult serial = simulate(replace(slow, {{"vacuum.parallel", "0"}})).vacuum.value();
  EXPECT_EQ(parallel.workers, 2);
  EXPECT_EQ(serial.workers, 0);
  EXPECT_NEAR(parallel.buffer_reads, serial.buffer_reads, 300);
  EXPECT_LT(parallel.index_s, 0.5 * serial.index_s);
  EXPECT_EQ(vacuumed(kDeleted, {{"vacuum.started_by", "autovacuum"}}).workers, 0);
}

TEST(VacuumInFull, IndexCleanupOverridesTheBypass) {
  const Result off = simulate(of_three_indexes(kDeleted, {{"vacuum.index_cleanup", "off"}}));
  EXPECT_EQ(off.vacuum->index_scans, 0);
  EXPECT_EQ(off.tables[0].dead_rows, 100'000);
  EXPECT_EQ(vacuumed(kDeleted, {{"start.dead_rows.count", "100"}}).index_scans, 0);
  EXPECT_EQ(vacuumed(kDeleted, {{"start.dead_rows.count", "100"}, {"vacuum.index_cleanup", "on"}})
                .index_scans,
            1);
}

TEST(VacuumInFull, OnlyThePartitionsWithDeadRowsHaveTheirIndexesRead) {
  const Overrides fewer{{"start.dead_rows.count", "90000"}};
  const VacuumResult whole = vacuumed(kDeleted, fewer);
  const VacuumResult parted =
      vacuumed(kDeleted, {fewer[0], {"dataset.tables[0].partitions", "10"}});
  EXPECT_EQ(parted.rows_removed, 90'000);
  EXPECT_NEAR(whole.buffer_reads - parted.buffer_reads, 0.9 * 3 * 2733, 600);
}

TEST(VacuumInFull, GoesOnToToast) {
  const Overrides replaced{
      {"dataset.tables[0].toast", R"({ share = 0.01, width = "3kB", replaced = 2000 })"}};
  EXPECT_GT(vacuumed(replaced).rows_removed, 3000);
  EXPECT_EQ(vacuumed(replaced, {{"vacuum.process_toast", "false"}}).rows_removed, 0);
}

TEST(VacuumInFull, ReadsAllOfAGinIndexEvenWithNothingToRemove) {
  EXPECT_EQ(vacuumed({}).buffer_reads, 0);
  EXPECT_GT(vacuumed({{"dataset.tables[0].indexes[2].method", "gin"}}).buffer_reads, 2000);
}

TEST(VacuumInFull, TruncatesOnlyAnEmptyEnd) {
  EXPECT_EQ(vacuumed(kDeleted).pages_truncated, 0);
  const Overrides all{{"start.dead_rows.count", "1000000"}};
  EXPECT_EQ(vacuumed(kDeleted, all).pages_truncated, kHeapPages);
  EXPECT_EQ(vacuumed(kDeleted, {all[0], {"vacuum.truncate", "false"}}).pages_truncated, 0);
}

TEST(VacuumInFull, SaysWhenThereIsNothingToFreezeOrRemove) {
  EXPECT_TRUE(warns(simulate(of_three_indexes({{"vacuum.freeze", "true"}})), "dataset.frozen"));
  EXPECT_TRUE(warns(simulate(of_three_indexes({})), "finds nothing to do"));
  EXPECT_FALSE(warns(simulate(of_three_indexes(kDeleted)), "finds nothing to do"));
}

TEST(Freezing, Version18FreezesAFifthOfTheOldPagesEagerly) {
  const Overrides aged{{"dataset.tables[0].xid_age", "100000000"}};
  EXPECT_NEAR(vacuumed(aged).pages_frozen, 0.2 * kHeapPages, 40);
  EXPECT_EQ(vacuumed(aged, {{"postgres.version", "17"}}).pages_frozen, 0);
  EXPECT_EQ(vacuumed({{"dataset.tables[0].xid_age", "40000000"}}).pages_frozen, 0);
}

TEST(Freezing, AnAggressiveVacuumReadsAllUnfrozenPagesAndFreezesTheOldOnes) {
  const VacuumResult result = vacuumed(
      {{"dataset.tables[0].xid_age", "200000000"}, {"dataset.tables[0].unfrozen_share", "0.5"}});
  EXPECT_NEAR(result.pages_scanned, 0.5 * kHeapPages, 2);
  EXPECT_NEAR(result.pages_frozen, 0.75 * 0.5 * kHeapPages, 2);
}

TEST(Freezing, TheFailsafeDropsThePausesAndTheIndexesOnceTheAgePassesIt) {
  const auto at = [](const char* rate) {
    return vacuumed(kDeleted, {{"vacuum.started_by", "wraparound"},
                               {"dataset.tables[0].xid_age", "1599000000"},
                               {"vacuum.xids_per_second", rate}});
  };
  const VacuumResult calm = at("1");
  const VacuumResult rushed = at("1000000");
  EXPECT_FALSE(calm.failsafe);
  EXPECT_EQ(calm.index_scans, 1);
  EXPECT_TRUE(rushed.failsafe);
  EXPECT_EQ(rushed.index_scans, 0);
  EXPECT_GT(rushed.cost_delay_s, 0);
  EXPECT_LT(rushed.cost_delay_s, 0.5 * calm.cost_delay_s);
}

TEST(Wraparound, GivesTheDeadlinesAndTheMargin) {
  const Scenario due = of_three_indexes({{"vacuum.started_by", "wraparound"},
                                         {"dataset.tables[0].xid_age", "100000000"},
                                         {"vacuum.xids_per_second", "1000"}});
  for (const Result& result : {simulate(due), estimate(due)}) {
    const WraparoundResult found = result.wraparound.value();
    EXPECT_EQ(found.starts_s, 100'000);
    EXPECT_EQ(found.failsafe_s, 1'500'000);
    EXPECT_NEAR(found.writes_stop_s.value(), 2'044'484, 1);
    EXPECT_NEAR(found.margin_s.value(), 1'944'484 - result.vacuum->elapsed_s, 1);
    EXPECT_EQ(found.in_time, true);
  }
  const Result late = simulate(replace(due, {{"dataset.tables[0].xid_age", "2144483000"}}));
  EXPECT_EQ(late.wraparound->in_time, false);
}

TEST(Wraparound, TakesTheRateFromTheTransactionsThatWriteAndInventsNone) {
  const Overrides aged{
      {"dataset.tables[0].xid_age", "300000000"},
      {"workload.transactions", R"([{ weight = 3, operations = [{ kind = "lookup" }] },
                          { operations = [{ kind = "update" }, { kind = "insert" }] }])"}};
  EXPECT_NEAR(estimate(of_three_indexes(aged, {{"workload.rate", "100"}})).wraparound->xids_per_s,
              25, 1e-6);
  EXPECT_FALSE(estimate(of_three_indexes(aged)).wraparound->writes_stop_s.has_value());
}

TEST(ReportedWork, IsFoundAsGivenHoweverItIsSpread) {
  for (const char* scanned : {"1200", "4000", "16000"}) {
    const Result result = simulate(of_three_indexes(
        {{"vacuum.finds",
          R"({ changed_pages = 900, frozen_pages = 300, dead_rows = 5000, dead_items = 4000, )"
          R"(dead_item_pages = 800, changed_index_pages = 2000, unremovable_rows = 7000 })"}},
        {{"vacuum.finds.scanned_pages", scanned}}));
    const VacuumResult& found = *result.vacuum;
    EXPECT_NEAR(found.pages_scanned / std::stod(scanned), 1, 0.2);
    EXPECT_EQ(found.rows_removed, 5000);
    EXPECT_EQ(found.dead_items, 4000);
    EXPECT_EQ(found.dead_item_pages, 800);
    EXPECT_EQ(found.pages_frozen, 300);
    EXPECT_EQ(found.rows_not_removable, 7000);
    EXPECT_NEAR(found.buffers_dirtied, 900 + 800 + 2000, 200);
    EXPECT_FALSE(warns(result, "fault in pgwhatif"));
  }
}

TEST(ReportedWork, ThatTheTableCannotHoldIsRefusedByItsKey) {
  try {
    of_three_indexes({{"vacuum.finds.scanned_pages", "20000"}});
    FAIL();
  } catch (const InputError& error) {
    EXPECT_NE(std::string(error.what()).find("vacuum.finds.scanned_pages"), std::string::npos);
  }
}

}  // namespace
}  // namespace pgwhatif::testing
