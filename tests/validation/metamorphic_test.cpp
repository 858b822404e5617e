// How results must relate when a scenario changes. PGWHATIF_SCENARIOS sets how many are tried.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "core/codes.hpp"
#include "pgwhatif/simulate.hpp"
#include "scenario/schema.hpp"
#include "validation/random_scenario.hpp"

namespace pgwhatif::testing {
namespace {

const std::map<std::string, double> kMore{{"storage.data.iops", 2},
                                          {"storage.data.throughput", 2},
                                          {"storage.data.read_latency", 0.5},
                                          {"storage.data.write_latency", 0.5},
                                          {"host.vcpus", 2},
                                          {"host.cpu.speed", 2},
                                          {"host.memory", 2},
                                          {"workload.round_trip", 0.5}};

Scenario with_more(Scenario scenario, const std::string& key) {
  schema::set_number(scenario, key, *schema::get_number(scenario, key) * kMore.at(key));
  return scenario;
}

Result checked_run(const Scenario& scenario) {
  Result result = simulate(scenario);
  for (const Notice& notice : result.notices) EXPECT_NE(notice.code, "inconsistent") << notice.text;
  return result;
}

struct Spread {
  double lowest;
  double highest;
};

Spread over_seeds(const Result& first) {
  Spread tps{first.tps, first.tps};
  for (Scenario again = first.scenario; again.seed < first.scenario.seed + 5;) {
    ++again.seed;
    const double each = checked_run(again).tps;
    tps = {std::min(tps.lowest, each), std::max(tps.highest, each)};
  }
  return tps;
}

/// By a tenth, whatever the seeds.
bool is_slower(const Result& one, const Result& than) {
  return one.tps < 0.9 * than.tps && over_seeds(one).highest < 0.9 * over_seeds(than).lowest;
}

Scenario renamed(Scenario scenario) {
  for (TableOptions& table : scenario.dataset.tables) table.name.insert(0, "z");
  for (TransactionOptions& transaction : scenario.workload.transactions) {
    transaction.name += " again";
    for (Operation& operation : transaction.operations) {
      if (!operation.table.empty()) operation.table.insert(0, "z");
    }
  }
  return scenario;
}

Scenario reordered(Scenario scenario) {
  std::ranges::reverse(scenario.dataset.tables);
  std::ranges::reverse(scenario.workload.transactions);
  return scenario;
}

void try_changes(std::uint64_t seed) {
  const Scenario scenario = busy_scenario(seed);
  const Result base = checked_run(scenario);
  // Such a server would swap or be killed, and its result says that this is not modelled.
  if (std::ranges::count(base.notices, notice_code::kOutOfMemory, &Notice::code) > 0) {
    EXPECT_EQ(base.bottleneck.limit, "memory");
    return;
  }
  // So few rounds of transactions give no rate, and the result says to lengthen the run.
  if (!(base.latency_ms.mean < 1000 * base.elapsed_s / 3)) {
    EXPECT_EQ(std::ranges::count(base.notices, notice_code::kStillRunning, &Notice::code), 1);
    return;
  }
  if (seed % 4 == 0) {
    const Result other = checked_run(renamed(scenario));
    EXPECT_EQ(other.timeline.at("tps"), base.timeline.at("tps"));
  } else if (seed % 4 == 1) {
    const Result other = checked_run(reordered(scenario));
    EXPECT_FALSE(is_slower(other, base) || is_slower(base, other)) << "order matters";
  }
  const std::string& key = std::next(kMore.begin(), seed / 4 % kMore.size())->first;
  const Result richer = checked_run(with_more(scenario, key));
  EXPECT_FALSE(is_slower(richer, base)) << "more of " << key << " hurts";

  // Faster cores are also more cores, and RAM stands in for any limit of the device.
  const std::string& named = base.bottleneck.limits.at(0).key;
  if (!kMore.contains(named) || key == named || key == "host.memory" ||
      (key == "host.cpu.speed" && named == "host.vcpus") || richer.tps < 1.1 * base.tps)
    return;
  EXPECT_FALSE(is_slower(checked_run(with_more(scenario, named)), richer))
      << key << " helps more than " << named;
}

/// Two halves, which ctest runs side by side.
class Metamorphic : public ::testing::TestWithParam<std::uint64_t> {};

TEST_P(Metamorphic, RelationsHoldOverRandomScenarios) {
  const std::uint64_t half = scenarios_to_try(96) / 2;
  for (std::uint64_t seed = GetParam() * half + 1; seed <= (GetParam() + 1) * half; ++seed) {
    SCOPED_TRACE(seed);
    try_changes(seed);
  }
}
INSTANTIATE_TEST_SUITE_P(Half, Metamorphic, ::testing::Values(0, 1));

}  // namespace
}  // namespace pgwhatif::testing
