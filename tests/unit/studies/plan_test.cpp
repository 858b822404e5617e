#include "pgwhatif/plan.hpp"

#include "core/time.hpp"
#include "pgwhatif/simulate.hpp"
#include "studies/planning/judge.hpp"
#include "unit/scenario/support.hpp"

namespace pgwhatif {
namespace {

using namespace std::chrono_literals;

Scenario small(const Overrides& overrides = {}) {
  return load("data/scenarios/planning.toml", overrides);
}

Search search() { return {.instances = {"tiny*"}, .devices = {"volume"}, .count = 2}; }

std::vector<std::string> names(const std::vector<Assessment>& rows) {
  std::vector<std::string> found;
  found.reserve(rows.size());
  for (const Assessment& row : rows) found.push_back(row.name);
  return found;
}

TEST(Plan, PicksWhatExhaustiveSimulationPicksInFewerRuns) {
  Search everything = search();
  everything.exhaustive = true;
  const Targets targets{.tps = 600};
  const Plan bounded = plan(small(), targets, search());
  const Plan exhaustive = plan(small(), targets, everything);
  ASSERT_FALSE(exhaustive.recommended.empty());
  ASSERT_FALSE(exhaustive.missed.empty());
  EXPECT_EQ(names(bounded.recommended), names(exhaustive.recommended));
  EXPECT_LT(bounded.simulations, exhaustive.simulations);
}

TEST(Plan, ARecommendationHoldsInALongerRunWithAnotherSeed) {
  const Plan found = plan(small(), {.tps = 400, .headroom = 0.3, .p99 = 200ms}, search());
  Scenario chosen = planning::at_rate(replace(small(), found.recommended.at(0).changes), 400);
  chosen.seed = 2;
  chosen.workload.duration = 5min;
  EXPECT_NEAR(simulate(chosen).tps, 400, 10);
  EXPECT_LE(found.recommended[0].p99_ms, 200);
  EXPECT_GE(found.recommended[0].margin, 0.3);
}

TEST(Plan, NamesTheNearestMiss) {
  const Plan found = plan(small(), {.tps = 50'000}, search());
  EXPECT_TRUE(found.recommended.empty());
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "nearest miss is tiny-plus", to_text(found));
}

TEST(Plan, InstanceStorageComesWithTheProtectionThatTheTargetsNeed) {
  const auto cheapest = [](const Targets& targets) {
    const Search local{.instances = {"tiny-plus"}, .devices = {"local"}, .count = 1};
    return plan(small({{"workload.clients", "1"}}), targets, local).recommended.at(0);
  };
  const Assessment archived = cheapest({.tps = 500});
  EXPECT_TRUE(replace(small(), archived.changes).replication.archive);

  const Assessment quick = cheapest({.tps = 500, .recovery_time = 1min});
  EXPECT_EQ(replace(small(), quick.changes).replication.standbys.size(), 1);
  EXPECT_LE(quick.recovery_time_s.value(), 60);

  const Assessment lossless = cheapest({.tps = 500, .recovery_point = 0s});
  EXPECT_EQ(lossless.recovery_point_s, 0);
  EXPECT_DOUBLE_EQ(*lossless.monthly_cost, 3 * 0.02 * 730);
}

TEST(Plan, BuysIopsForAFasterCrashRecoveryAsExhaustiveSimulationDoes) {
  Search one{.instances = {"tiny-plus"}, .devices = {"volume"}, .count = 1};
  const Assessment slow = plan(small(), {.tps = 300, .recovery_time = 1h}, one).recommended.at(0);
  const Targets sooner{.tps = 300, .recovery_time = from_seconds(*slow.recovery_time_s - 5)};
  const Plan bounded = plan(small(), sooner, one);
  one.exhaustive = true;
  EXPECT_EQ(names(bounded.recommended), names(plan(small(), sooner, one).recommended));
  EXPECT_GT(bounded.recommended.at(0).monthly_cost, slow.monthly_cost);
  EXPECT_TRUE(replace(small(), bounded.recommended[0].changes).replication.standbys.empty());
}

TEST(Plan, RefusesWhatMakesNoSense) {
  EXPECT_REFUSED(plan(small(), {}), "tps");
  EXPECT_REFUSED(plan(small(), {.tps = 1}, {.devices = {"gp4"}}), "did you mean");
  EXPECT_REFUSED(plan(small(), {.tps = 1}, {.instances = {"tiny"}, .devices = {"gp3"}}), "none of");
}

TEST(Plan, ABurstIsNotCountedAsCapacity) {
  const auto capacity = [](const Overrides& overrides) {
    return planning::Judge({}, 1).assess({small(overrides)}, {}).front().assessment.capacity_tps;
  };
  const double baseline = capacity({});
  EXPECT_NEAR(
      capacity({{"storage.data.burst_iops", "3000"}, {"storage.data.burst_duration", "1h"}}),
      baseline, 0.05 * baseline);
}

TEST(MaxRate, IsWhereTheTargetStopsHolding) {
  const Scenario reads =
      small({{"workload.mix", "select-only"}, {"storage.data.bucket_depth", "1ms"}});
  const MaxRate found = max_rate(reads, 10ms);
  EXPECT_GT(found.rate, 0.3 * found.at_rate.capacity_tps);
  EXPECT_LE(found.at_rate.p99_ms, 10);
  EXPECT_GT(simulate(planning::at_rate(reads, 1.15 * found.rate)).latency_ms.p99, 10);
}

TEST(Judge, PassesOnOnlyTheNoticesThatItsUserCanActOn) {
  planning::Judge judge({}, 1);
  Scenario overloaded = planning::at_rate(small(), 5000);
  overloaded.postgres.unmodelled["max_parallel_workers"] = "2";
  const std::vector<Notice> of_run = judge.sustain({overloaded}).front().notices;
  EXPECT_EQ(std::ranges::count(of_run, "arrival_backlog", &Notice::code), 1);
  EXPECT_EQ(std::ranges::count(judge.notices(), "arrival_backlog", &Notice::code), 0);
  EXPECT_EQ(std::ranges::count(judge.notices(), "postgres.max_parallel_workers", &Notice::key), 1);
}

TEST(Forecast, FindsBothMonths) {
  const Scenario scenario = small({{"storage.data.size", "4GiB"}, {"workload.mix", "select-only"}});
  const Forecast found = forecast(scenario, {.tps = 250}, {.data = 0.1, .traffic = 0.1});
  // 0.584 GiB of tables grow into the 3.75 GiB beside WAL.
  EXPECT_EQ(found.disk_full_month, 20);
  // A lookup comes to need one to two of the 1,000 IOPS.
  EXPECT_GE(found.target_breaks_month, 8);
  EXPECT_LE(found.target_breaks_month, 16);
}

TEST(Advice, NamesTheBindingLimitAndLabelsRisk) {
  const Advice advice = advise(small());
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "helps most is twice the IOPS", advice.summary);
  for (const Assessment& change : advice.changes) {
    EXPECT_EQ(change.note.starts_with("WEAKENS"), change.name == "synchronous_commit = off");
  }
}

TEST(Advice, SaysWhenAFasterDiskBuysNothing) {
  const Advice advice = advise(small({{"workload.mix", "select-only"},
                                      {"dataset.pgbench_scale", "1"},
                                      {"storage.data.bucket_depth", "1ms"}}));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "A faster disk buys nothing here", advice.summary);
}

}  // namespace
}  // namespace pgwhatif
