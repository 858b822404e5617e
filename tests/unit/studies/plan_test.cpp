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

TEST(Plan, AMiniaturePicksWhatTheFullSizePicks) {
  const Scenario large = small({{"host.instance", "roomy"},
                                {"postgres.shared_buffers", "512MB"},
                                {"postgres.wal_segment_size", "1MB"},
                                {"postgres.max_wal_size", "1GB"},
                                {"dataset.pgbench_scale", "600"}});
  Search roomy{.instances = {"roomy"}, .devices = {"volume"}, .count = 1};
  const Plan quick = plan(large, {.tps = 480}, roomy);
  roomy.exhaustive = true;
  const Plan exhaustive = plan(large, {.tps = 480}, roomy);
  EXPECT_EQ(std::ranges::count(quick.notices, "run_in_miniature", &Notice::code), 1);
  EXPECT_EQ(std::ranges::count(exhaustive.notices, "run_in_miniature", &Notice::code), 0);
  ASSERT_FALSE(exhaustive.missed.empty());
  EXPECT_EQ(names(quick.recommended), names(exhaustive.recommended));
  EXPECT_NEAR(quick.recommended.at(0).capacity_tps / exhaustive.recommended.at(0).capacity_tps, 1,
              0.03);
}

TEST(Plan, ARecommendationHoldsInALongerRunWithAnotherSeed) {
  const Plan loose = plan(small(), {.tps = 400, .p99 = 1min}, search());
  const Plan found = plan(small(), {.tps = 400, .p99 = 5ms}, search());
  const auto rerun = [](const Plan& of, double rate) {
    Scenario chosen = planning::at_rate(replace(small(), of.recommended.at(0).changes), rate);
    chosen.seed = 2;
    chosen.workload.duration = 15min;
    return simulate(chosen);
  };
  EXPECT_GT(rerun(loose, 400).latency_ms.p99, 5);
  EXPECT_LE(rerun(found, 400).latency_ms.p99, 5);
  EXPECT_GE(rerun(found, 0).tps, 400);
}

TEST(Plan, GivesTheSameAnswerOnAnyNumberOfThreads) {
  const Targets targets{.tps = 500, .p99 = 100ms};
  EXPECT_EQ(to_json(plan(small(), targets, search(), {.threads = 1})),
            to_json(plan(small(), targets, search(), {.threads = 5})));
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
    return planning::Judge({}, 1).assess({{{small(overrides)}}}).assessment.capacity_tps;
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
  Scenario scenario = small({{"start.table", "fresh"}});
  scenario.postgres.unmodelled["max_parallel_workers"] = "2";
  const Notices of_run = simulate(planning::at_rate(scenario, 0)).notices;
  const Notices of_judge = planning::Judge({}, 1).assess({{{scenario}}}).notices;
  EXPECT_EQ(std::ranges::count(of_run, "fresh_table", &Notice::code), 1);
  EXPECT_EQ(std::ranges::count(of_judge, "fresh_table", &Notice::code), 0);
  EXPECT_EQ(std::ranges::count(of_judge, "postgres.max_parallel_workers", &Notice::key), 1);
}

TEST(Judge, ANoticeThatIsNotOfAllSaysWhoseItIs) {
  const Notice shared{.code = "a", .text = "Of both."};
  const Notice own{.code = "b", .text = "Of one."};
  const std::vector<planning::Verdict> verdicts{
      {.assessment = {.name = "first"}, .notices = {shared}},
      {.assessment = {.name = "second"}, .notices = {shared, own}}};
  const Notices notices = planning::notices_of(verdicts);
  ASSERT_EQ(notices.size(), 2);
  EXPECT_EQ(notices[0].text, "Of both.");
  EXPECT_EQ(notices[1].text, "For second: Of one.");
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
