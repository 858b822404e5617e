// The commits that a failover reports lost, against a count that is kept apart from the model's.
#include <algorithm>
#include <cmath>

#include "scenario/resolve.hpp"
#include "simulation/failover.hpp"
#include "unit/replication/support.hpp"

namespace pgwhatif::testing {
namespace {

constexpr std::uint64_t kSeeds = 50;

/// Two standbys on links and devices of every kind, and a primary that dies at any moment.
Scenario random_cluster(const std::string& names, Random& random) {
  static const Scenario base = small({{"dataset.pgbench_scale", "1"}}, kPrimary + kStandbys);
  const auto up_to = [&](Duration most) { return 1us + scaled(most, random.uniform()); };
  Scenario scenario = base;
  scenario.seed = random.below(1'000'000);
  scenario.postgres.synchronous_standby_names = names;
  scenario.storage.data.latency_sigma = 0.5;
  scenario.workload.clients = 1 + static_cast<int>(random.below(16));
  scenario.workload.duration = 200ms + up_to(200ms);
  scenario.replication.failures = {{.time = scenario.workload.duration}};
  for (StandbyOptions& standby : scenario.replication.standbys) {
    standby.round_trip.median = up_to(20ms);
    standby.round_trip_sigma = random.uniform();
    standby.bandwidth = {1e5 * std::pow(1000, random.uniform())};
    standby.storage = scenario.storage;
    standby.storage->data.write_latency.median = up_to(5ms);
  }
  return scenario;
}

struct Loss {
  std::int64_t acknowledged = 0;
  std::int64_t reported = 0;
  std::int64_t counted = 0;  ///< Those that end past what the promoted standby has written.
  bool most_advanced = false;
};

Loss lose_primary(const Scenario& scenario) {
  const Scenario resolved = sim::first_primary_of(resolve(scenario));
  const RunControl control;
  sim::Run run(resolved, control);
  run.prepare();
  const sim::Lsn start = run.host.wal().inserted();
  std::vector<sim::Lsn> commits;
  auto& hook = run.host.transactions().on_acknowledged;
  hook = [&commits, inner = hook](sim::Lsn lsn) {
    commits.push_back(lsn);
    inner(lsn);
  };
  run.measure();
  const FailoverResult failover = sim::fail_over(run, {}, {});
  EXPECT_EQ(failover.recovery, "promotion");

  sim::Lsn promoted = 0;
  sim::Lsn furthest = 0;
  for (const sim::Standby& standby : run.topology->cluster.standbys) {
    const sim::Lsn written = start + standby.host().wal().counters.bytes;
    if (standby.options().name == failover.promoted) promoted = written;
    if (standby.alive()) furthest = std::max(furthest, written);
  }
  return {std::ssize(commits), failover.commits_lost,
          std::ranges::count_if(commits, [&](sim::Lsn lsn) { return lsn > promoted; }),
          promoted == furthest};
}

/// Returns how many of the failures lost anything.
template <class Change>
int count_lossy_failures(const std::string& names, Change change) {
  int lossy = 0;
  std::int64_t acknowledged = 0;
  for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Scenario scenario = random_cluster(names, random);
    change(scenario, random);
    const Loss loss = lose_primary(scenario);
    EXPECT_EQ(loss.reported, loss.counted);
    EXPECT_TRUE(loss.most_advanced || !scenario.replication.failover.promote.empty());
    lossy += loss.counted > 0 ? 1 : 0;
    acknowledged += loss.acknowledged;
  }
  EXPECT_GT(acknowledged, 500);
  return lossy;
}

void nothing_else(Scenario& /*scenario*/, Random& /*random*/) {}

/// Adds a failure of either standby, up to the very moment of the primary's.
auto one_standby(FailureKind kind) {
  return [kind](Scenario& scenario, Random& random) {
    ReplicationOptions& replication = scenario.replication;
    const double share = std::min(1.0, 1.2 * random.uniform());
    replication.failures.insert(replication.failures.begin(),
                                {.kind = kind,
                                 .time = scaled(scenario.workload.duration, share),
                                 .standby = replication.standbys[random.below(2)].name});
  };
}

const std::string kAnyOne = "ANY 1 (near, far)";

TEST(Durability, AnyOneLosesNothingWithThePrimary) {
  EXPECT_EQ(count_lossy_failures(kAnyOne, nothing_else), 0);
}

TEST(Durability, AnyOneLosesNothingThoughAStandbyHasSlowed) {
  EXPECT_EQ(count_lossy_failures(kAnyOne, one_standby(FailureKind::standby_slows)), 0);
}

TEST(Durability, AnyTwoLosesNothingWithTwoNodes) {
  EXPECT_EQ(count_lossy_failures("ANY 2 (near, far)", one_standby(FailureKind::standby_dies)), 0);
}

TEST(Durability, AsynchronousStandbysLoseWhatHadNotReachedThem) {
  EXPECT_GT(count_lossy_failures("", nothing_else), 5);
}

TEST(Durability, AsynchronousCommitsAreNotProtectedByAQuorum) {
  const auto unflushed = [](Scenario& scenario, Random&) {
    scenario.postgres.synchronous_commit = SynchronousCommit::off;
    scenario.workload.rate = 1000;
  };
  EXPECT_GT(count_lossy_failures(kAnyOne, unflushed), 20);
}

TEST(Durability, AnyOneCanLoseCommitsWithTwoNodes) {
  EXPECT_GT(count_lossy_failures(kAnyOne, one_standby(FailureKind::standby_dies)), 0);
  const auto shared_zone = [](Scenario& scenario, Random&) {
    scenario.replication.standbys[0].same_zone = true;
    scenario.replication.failures[0].kind = FailureKind::zone;
  };
  EXPECT_GT(count_lossy_failures(kAnyOne, shared_zone), 3);
}

TEST(Durability, PromotingTheLaggingStandbyLosesWhatItLacks) {
  const auto lagging = [](Scenario& scenario, Random&) {
    scenario.replication.failover.promote =
        std::ranges::min(scenario.replication.standbys, {}, [](const StandbyOptions& standby) {
          return standby.bandwidth.bytes_per_second;
        }).name;
  };
  EXPECT_GT(count_lossy_failures(kAnyOne, lagging), 5);
}

}  // namespace
}  // namespace pgwhatif::testing
