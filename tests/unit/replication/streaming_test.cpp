#include "core/standby_names.hpp"
#include "unit/replication/support.hpp"

namespace pgwhatif::testing {
namespace {

constexpr double kCpuMs = 0.25;  // Messages and wake-ups on both hosts.

double standby_wait_ms(const std::string& names, const Overrides& changes = {}) {
  return run_primary(waiting_for(names), changes).time_split_ms.at("replication");
}

Overrides dies(const std::string& standby) {
  return {{"replication.failures", "[{kind='standby_dies', time='1s', standby='" + standby + "'}]"},
          {"workload.duration", "6s"}};
}

TEST(StandbyNames, FollowPostgresSyntax) {
  const StandbyNames any = parse_standby_names(R"(any 2 (A, "b, c", d))");
  EXPECT_TRUE(any.any);
  EXPECT_EQ(any.count, 2);
  EXPECT_EQ(any.priority_of("B, c"), 1);
  EXPECT_EQ(any.priority_of("e"), std::nullopt);
  EXPECT_FALSE(parse_standby_names("2 (a, b)").any);
  EXPECT_EQ(parse_standby_names("a, b").count, 1);
  EXPECT_EQ(parse_standby_names("a, *").priority_of("z"), 1);
  EXPECT_EQ(parse_standby_names(" ").count, 0);
  for (const char* wrong : {"ANY (a)", "ANY 0 (a)", "FIRST 1 (a", "a b", "1 ()", "\"a"}) {
    EXPECT_THROW(parse_standby_names(wrong), InputError) << wrong;
  }
}

TEST(Quorum, EachLevelWaitsForOneMoreStage) {
  const auto at = [](const char* level) {
    return run_primary(waiting_for("near"), {{"postgres.synchronous_commit", level},
                                             {"workload.rate", "50"},
                                             {"host.cpu.replay_record", "1ms"}});
  };
  EXPECT_LT(at("off").latency_ms.p50, 0.5);
  const Result local = at("local");
  EXPECT_NEAR(local.latency_ms.p50, 1, kCpuMs);
  EXPECT_EQ(local.time_split_ms.at("replication"), 0);
  EXPECT_NEAR(at("remote_write").time_split_ms.at("replication"), 2, kCpuMs);
  EXPECT_NEAR(at("on").time_split_ms.at("replication"), 2 + 1, kCpuMs);
  const Result applied = at("remote_apply");
  EXPECT_NEAR(applied.time_split_ms.at("replication"), 2 + 1 + applied.per_transaction.wal_records,
              2 * kCpuMs);
}

TEST(Quorum, AnyTakesTheFastestAndFirstTakesThoseListedFirst) {
  EXPECT_NEAR(standby_wait_ms("ANY 1 (far, near)"), 2 + 1, kCpuMs);
  EXPECT_NEAR(standby_wait_ms("ANY 2 (far, near)"), 10 + 1, kCpuMs);
  EXPECT_NEAR(standby_wait_ms("FIRST 1 (near, far)"), 2 + 1, kCpuMs);
  EXPECT_NEAR(standby_wait_ms("FIRST 1 (far, near)"), 10 + 1, kCpuMs);
  EXPECT_NEAR(standby_wait_ms("ANY 1 (far)"), 10 + 1, kCpuMs);
  EXPECT_EQ(standby_wait_ms(""), 0);
}

TEST(Quorum, TheWaitShowsAsSyncRepAndAsTheBottleneck) {
  const Result result = run_primary(waiting_for("far"), {{"workload.clients", "8"}});
  EXPECT_GT(result.mean_backends_by_wait.at("IPC:SyncRep"), 6);
  EXPECT_EQ(result.bottleneck.limit, "synchronous replication");
}

TEST(Quorum, ReadsDoNotWaitButRowLocksDo) {
  EXPECT_EQ(standby_wait_ms("far", {{"workload.mix", "select-only"}, {"workload.rate", "100"}}), 0);
  const Result one_branch = run_primary(
      waiting_for("far"),
      {{"workload.mix", "tpcb-like"}, {"workload.clients", "8"}, {"dataset.pgbench_scale", "1"}});
  EXPECT_NEAR(1000 / one_branch.tps, 1 + 10 + 1, 1);
}

TEST(Quorum, StatesAreThoseOfPgStatReplication) {
  const auto states = [](const std::string& names, const Overrides& changes = {}) {
    const Result result = run_primary(waiting_for(names), changes);
    return result.standbys[0].state + " " + result.standbys[1].state;
  };
  EXPECT_EQ(states("ANY 1 (*)"), "quorum quorum");
  EXPECT_EQ(states("FIRST 1 (far, near)"), "potential sync");
  EXPECT_EQ(states("near"), "sync async");
  EXPECT_EQ(states("near, far", dies("near") + Overrides{{"postgres.wal_sender_timeout", "1s"}}),
            "failed sync");
}

TEST(Quorum, CommitsBlockWhenTooFewStandbysRemain) {
  for (const char* names : {"ANY 2 (near, far)", "FIRST 2 (near, far)", "near"}) {
    const Result result = run_primary(
        waiting_for(names), dies("near") + Overrides{{"postgres.wal_sender_timeout", "1s"}});
    const std::vector<double>& tps = result.timeline.at("tps");
    EXPECT_GT(tps[0], 50) << names;
    EXPECT_EQ(std::vector(tps.begin() + 2, tps.end()), std::vector(4, 0.0)) << names;
    EXPECT_TRUE(warns(result, "Commits are blocked")) << names;
  }
}

TEST(Quorum, AnyCarriesOnAtOnceAndFirstAfterTheTimeout) {
  const Overrides failure = dies("near") + Overrides{{"postgres.wal_sender_timeout", "3s"}};
  const Result any = run_primary(waiting_for("ANY 1 (near, far)"), failure);
  EXPECT_LT(any.latency_ms.max, 15);
  EXPECT_NEAR(any.timeline.at("latency_mean_ms").back(), 1 + 10 + 1, 2 * kCpuMs);
  EXPECT_FALSE(warns(any, "Commits are blocked"));
  EXPECT_TRUE(warns(any, "slot of near"));

  const Result first = run_primary(waiting_for("FIRST 1 (near, far)"), failure);
  EXPECT_NEAR(first.latency_ms.max, 3000, 30);
  EXPECT_NEAR(first.timeline.at("latency_mean_ms").back(), 1 + 10 + 1, 2 * kCpuMs);
}

TEST(Quorum, AnyHidesASlowStandby) {
  const auto slowed = [](const std::string& names) {
    const Overrides slows{
        {"replication.failures", "[{kind='standby_slows', standby='near', delay='50ms'}]"}};
    return standby_wait_ms(names, slows);
  };
  EXPECT_NEAR(slowed("ANY 1 (near, far)"), 10 + 1, kCpuMs);
  EXPECT_NEAR(slowed("FIRST 1 (near, far)"), 52 + 1, 2);
}

TEST(Standby, LagGrowsByStage) {
  const StandbyResult far = run_primary(kStandbys, {{"workload.rate", "20"}}).standbys[1];
  EXPECT_NEAR(far.write_lag_ms.p50, 10, kCpuMs);
  EXPECT_NEAR(far.flush_lag_ms.p50, 10 + 1, kCpuMs);
  EXPECT_GT(far.replay_lag_ms.mean, far.flush_lag_ms.mean);
}

TEST(Standby, WhatArrivesDuringASyncSharesTheNext) {
  const Result result = run_primary(
      waiting_for("near"),
      {{"workload.clients", "32"},
       {"replication.standbys[0].storage.data", "{write_latency='20ms', latency_sigma=0}"}});
  EXPECT_NEAR(result.latency_ms.mean, 2 * 20, 4);
}

TEST(Standby, ANarrowLinkBoundsTheRateOfWal) {
  const Result result =
      run_primary(waiting_for("near"),
                  {{"replication.standbys[0].bandwidth", "1MB/s"}, {"workload.clients", "8"}});
  EXPECT_NEAR(result.wal.bytes / result.elapsed_s, 1e6, 0.07e6);
}

TEST(Standby, ReplayIsOneProcess) {
  const Result result =
      run_primary(kStandbys, {{"workload.clients", "8"}, {"host.cpu.replay_record", "1ms"}});
  EXPECT_NEAR(result.standbys[0].replay_utilisation, 1, 0.01);
  EXPECT_GT(result.standbys[0].replay_lag_bytes, result.wal.bytes / 2);
  EXPECT_LT(result.standbys[0].flush_lag_ms.p99, 10);
  EXPECT_EQ(result.symptoms.back().name, "replication lag");
}

TEST(Standby, PrefetchHidesReadsThatImagesDoNotSpare) {
  const auto lag_ms = [](const char* prefetch, const char* images) {
    const Overrides uncached{{"postgres.recovery_prefetch", prefetch},
                             {"postgres.full_page_writes", images},
                             {"workload.duration", "2s"},
                             {"replication.standbys[0].storage.data.read_latency", "5ms"}};
    return run(uncached, kStandbys).standbys[0].replay_lag_ms.mean;
  };
  const double unaided = lag_ms("off", "off");
  EXPECT_GT(unaided, 300);
  EXPECT_LT(lag_ms("try", "off"), unaided / 5);
  EXPECT_LT(lag_ms("off", "on"), unaided / 5);
}

TEST(Standby, FeedbackFromLongQueriesHoldsBackPruning) {
  const Overrides reporting =
      kStandbys + Overrides{{"replication.standbys[0].query_duration", "1h"},
                            {"dataset.pgbench_scale", "1"},
                            {"workload.clients", "8"},
                            {"workload.duration", "4s"}};
  const Result ignored = run_primary(reporting);
  const Result held = run_primary(reporting, {{"postgres.hot_standby_feedback", "on"}});
  EXPECT_TRUE(warns(ignored, "hot_standby_feedback"));
  EXPECT_LT(held.tables[0].hot_update_ratio, ignored.tables[0].hot_update_ratio - 0.2);
}

TEST(Standby, ADeadOnesSlotKeepsAllWal) {
  const Overrides busy = kStandbys + Overrides{{"postgres.wal_segment_size", "1MB"},
                                               {"postgres.min_wal_size", "2MB"},
                                               {"postgres.max_wal_size", "4MB"},
                                               {"workload.duration", "6s"}};
  EXPECT_LT(run_primary(busy).wal.peak_size_bytes, 8 << 20);
  const Result dead = run_primary(busy, dies("far"));
  EXPECT_GT(dead.wal.peak_size_bytes, dead.wal.bytes * 0.75);
}

}  // namespace
}  // namespace pgwhatif::testing
