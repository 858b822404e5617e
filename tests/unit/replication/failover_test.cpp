#include <algorithm>

#include "unit/replication/support.hpp"

namespace pgwhatif::testing {
namespace {

const Overrides kVolume{{"storage.data.network_attached", "true"}};
const Overrides kArchive{{"replication.archive", "{}"}, {"postgres.archive_timeout", "3s"}};
const Overrides kQuickFailover{
    {"replication.failover", "{ttl='2s', loop_wait='0s', promotion='1s', replacement='2s'}"}};

Overrides loses(const std::string& kind, const std::string& time = "2s") {
  return {{"replication.failures", "[{kind='" + kind + "', time='" + time + "'}]"}};
}

FailoverResult failover(const Overrides& first, const Overrides& second = {}) {
  return run_primary(first, second).failover.value();
}

TEST(Failover, TakesTheQuickestWayThatSurvives) {
  const auto way = [](const std::string& kind, const Overrides& protection) {
    return failover(protection, loses(kind)).recovery;
  };
  const Overrides one_zone{{"replication.standbys", "[{name='near', same_zone=true}]"}};
  EXPECT_EQ(way("primary", one_zone + kVolume + kArchive), "promotion");
  EXPECT_EQ(way("primary", kVolume + kArchive), "crash recovery");
  EXPECT_EQ(way("primary", kVolume + kArchive + Overrides{{"storage.wal.iops", "0"}}), "restore");
  EXPECT_EQ(way("zone", kStandbys), "promotion");
  EXPECT_EQ(way("zone", one_zone + kVolume + kArchive), "restore");
  EXPECT_EQ(way("region", kStandbys + kArchive), "restore");
  EXPECT_EQ(way("region", kStandbys + kVolume), "none");
}

TEST(Failover, LocalStorageAloneLosesEverything) {
  const Result result = run_primary(loses("primary"));
  EXPECT_NEAR(result.failover->commits_lost, result.transactions, 1);
  EXPECT_EQ(result.failover->downtime_s, std::nullopt);
  EXPECT_NE(to_text(result).find("the whole database"), std::string::npos);
}

TEST(Failover, DetectionFollowsTheManagersTimings) {
  const auto expect_between = [](const std::string& manager, double low, double high) {
    std::vector<double> times;
    for (int seed = 1; seed <= 12; ++seed) {
      const FailoverResult result =
          failover(kStandbys + loses("primary", "50ms"), {{"replication.failover.manager", manager},
                                                          {"workload.duration", "50ms"},
                                                          {"seed", std::to_string(seed)}});
      EXPECT_NEAR(*result.downtime_s, result.detection_s + 2, 0.02);
      times.push_back(result.detection_s);
    }
    const auto [least, most] = std::ranges::minmax(times);
    EXPECT_GE(least, low);
    EXPECT_LE(most, high);
    EXPECT_GT(most - least, (high - low) / 2);
  };
  expect_between("patroni", 20, 30);
  expect_between("repmgr", 60, 62);
}

TEST(Failover, PromotionWaitsForReplay) {
  const Result result = run_primary(kStandbys + kQuickFailover + loses("primary"),
                                    {{"host.cpu.replay_record", "2ms"}});
  const double work_s = result.per_transaction.wal_records * result.transactions * 0.002;
  EXPECT_NEAR(result.failover->replay_s, work_s - 2 - 2, work_s * 0.03);
}

TEST(Failover, ClientsReturnToTheNewPrimaryAndItsQuorum) {
  const Result result = run_primary(waiting_for("ANY 1 (near, far)") + kQuickFailover,
                                    loses("primary") + Overrides{{"workload.duration", "12s"}});
  const std::vector<double>& tps = result.timeline.at("tps");
  ASSERT_EQ(tps.size(), 12U);
  EXPECT_EQ(result.elapsed_s, 2);
  EXPECT_EQ(result.failover->promoted, "near");
  EXPECT_EQ(tps[2] + tps[3] + tps[4], 0);
  EXPECT_NEAR(1000 / tps.back(), 1 + 10 + 1, 0.5) << "only the far standby is left";
  EXPECT_EQ(result.failover->p99_met_s, std::nullopt);
}

TEST(Failover, ANamedStandbyThatIsDeadIsPassedOver) {
  const Result result = run_primary(
      kStandbys, {{"replication.failures", "[{kind='standby_dies', standby='far'}, {time='1s'}]"},
                  {"replication.failover.promote", "far"}});
  EXPECT_EQ(result.failover->promoted, "near");
  EXPECT_TRUE(warns(result, "replication.failover.promote"));
}

TEST(Failover, AStandbyHasNotCachedWhatWasOnlyRead) {
  const auto warming_s = [](const char* mix) {
    const FailoverResult result = failover(kStandbys + kQuickFailover + loses("primary"),
                                           {{"workload.mix", mix},
                                            {"workload.rate", "0"},
                                            {"workload.think_time", "2ms"},
                                            {"storage.data.read_latency", "5ms"},
                                            {"workload.clients", "2"},
                                            {"workload.duration", "60s"}});
    return result.p99_met_s.value() - result.downtime_s.value();
  };
  EXPECT_LT(warming_s("random-update"), 2);
  EXPECT_GT(warming_s("select-only"), 10);
}

TEST(Failover, ArrivalsQueueUpDuringTheOutage) {
  const Overrides quick = kStandbys + kQuickFailover + loses("primary");
  const Result result =
      run_primary(quick, {{"workload.rate", "400"}, {"workload.duration", "20s"}});
  EXPECT_GT(std::ranges::max(result.timeline.at("latency_p99_ms")), 2900);
  EXPECT_GT(result.failover->p99_met_s.value(), *result.failover->downtime_s + 2);
}

TEST(Failover, ProgressCoversTheTimeAfterTheLoss) {
  const Scenario scenario = small({{"workload.duration", "12s"}},
                                  kPrimary + kStandbys + kQuickFailover + loses("primary"));
  std::vector<double> shares;
  simulate(scenario, {.progress = [&](double share) { shares.push_back(share); }});
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(std::ranges::count(shares, 1.0), 1);
}

TEST(CrashRecovery, LosesOnlyAsynchronousCommits) {
  const Overrides crash = kVolume + loses("primary", "1.9s") + Overrides{{"workload.rate", "300"}};
  EXPECT_EQ(failover(crash).commits_lost, 0);
  const FailoverResult unflushed = failover(crash, {{"postgres.synchronous_commit", "off"}});
  EXPECT_GT(unflushed.commits_lost, 0);
  EXPECT_LT(unflushed.lost_s, 3 * 0.2) << "three times wal_writer_delay";
  EXPECT_TRUE(warns(run_primary(crash, {{"postgres.fsync", "off"}}), "postgres.fsync"));
}

TEST(CrashRecovery, ReplaysFromTheLastCheckpoint) {
  const Overrides slow_replay = kVolume + Overrides{{"host.cpu.replay_record", "5ms"},
                                                    {"workload.rate", "20"},
                                                    {"workload.duration", "70s"}};
  const Result whole = run_primary(slow_replay, loses("primary", "70s"));
  const double work_s = whole.per_transaction.wal_records * whole.transactions * 0.005;
  EXPECT_NEAR(whole.failover->replay_s, work_s, work_s * 0.1);
  EXPECT_NEAR(*whole.failover->downtime_s, 180 + whole.failover->replay_s + 2, 1e-6);

  // The checkpoint that began at 30 s has finished, and that of 60 s has not.
  const Overrides checkpoints{{"postgres.checkpoint_timeout", "30s"}};
  EXPECT_NEAR(failover(slow_replay + checkpoints, loses("primary", "70s")).replay_s,
              work_s * 40 / 70, work_s * 0.1);
}

TEST(CrashRecovery, ASteadyRunHasACycleOfWalBehindIt) {
  const auto replay_s = [](const char* cache) {
    return failover(kVolume + loses("primary"), {{"start.cache", cache},
                                                 {"host.cpu.replay_record", "1ms"},
                                                 {"postgres.checkpoint_timeout", "30s"},
                                                 {"workload.rate", "200"}})
        .replay_s;
  };
  EXPECT_NEAR(replay_s("steady") / replay_s("warm"), (30 + 2) / 2.0, 3);
}

TEST(CrashRecovery, WritesEveryPageThatTheCycleImaged) {
  const Result result =
      run(kVolume + loses("primary", "1s"), {{"start.cache", "steady"},
                                             {"dataset.pgbench_scale", "2000"},
                                             {"postgres.checkpoint_timeout", "60s"},
                                             {"workload.rate", "300"}});
  const double images = result.per_transaction.full_page_images * result.tps * (60 + 1);
  EXPECT_NEAR(result.failover->replay_s / (images / 2000), 1, 0.15);
}

TEST(CrashRecovery, TheNewHostStartsCold) {
  const Result result = run_primary(kVolume + kQuickFailover + loses("primary", "1s"),
                                    {{"workload.mix", "select-only"},
                                     {"workload.think_time", "1ms"},
                                     {"workload.duration", "40s"}});
  EXPECT_LT(result.per_transaction.device_reads, 0.01);
  const std::vector<double>& reads = result.timeline.at("new_primary_read_iops");
  EXPECT_GT(reads[5], 200);
  EXPECT_LT(reads.back(), 10);
  EXPECT_GT(result.failover->p99_met_s.value(), *result.failover->downtime_s + 5);
}

TEST(Restore, LosesWhatTheArchiveLacksAndThenServes) {
  const Result result =
      run_primary(kArchive + kQuickFailover,
                  loses("region", "5s") + Overrides{{"workload.rate", "200"},
                                                    {"workload.duration", "20s"},
                                                    {"replication.archive.backup_age", "1min"}});
  EXPECT_NEAR(result.failover->lost_s, 5 - 3, 0.05);
  EXPECT_NEAR(result.failover->commits_lost, 200 * (5 - 3), 60);
  EXPECT_NEAR(*result.failover->downtime_s, 2 + result.archive->restore_s + 1, 1e-6);
  EXPECT_GT(result.timeline.at("tps").back(), 150);
}

TEST(Failures, ThoseThatCannotHappenAreRefused) {
  const auto expect_refused = [](const Overrides& changes, const std::string& text) {
    try {
      small(changes, kPrimary + kStandbys);
      ADD_FAILURE() << "accepted: " << text;
    } catch (const InputError& error) {
      EXPECT_NE(std::string(error.what()).find(text), std::string::npos) << error.what();
    }
  };
  expect_refused(loses("primary", "3s"), "after workload.duration");
  expect_refused(loses("primary", "0s"), "after the start");
  expect_refused(loses("standby_dies"), "no standby");
  expect_refused({{"replication.failures", "[{time='1s'}, {time='2s'}]"}}, "must come last");
  expect_refused({{"replication.failover.promote", "neer"}}, "near");
  expect_refused({{"postgres.synchronous_standby_names", "ANY 2 (near, other)"}}, "no commit");
  expect_refused({{"postgres.wal_level", "minimal"}}, "replica");
  expect_refused({{"replication.change_capture", "{}"}}, "logical");
  expect_refused({{"replication.analytics.pushed_down", "0.5"}}, "change_capture");
}

}  // namespace
}  // namespace pgwhatif::testing
