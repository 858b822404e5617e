#include <gtest/gtest.h>

#include <map>
#include <set>

#include "scenario/schema.hpp"
#include "support/scenarios.hpp"
#include "validation/random_scenario.hpp"

namespace pgwhatif::testing {
namespace {

// By key, the factor that relaxes each limit.
const std::map<std::string, double> kRelaxations{{"storage.data.iops", 2},
                                                 {"storage.data.throughput", 2},
                                                 {"storage.data.read_latency", 0.5},
                                                 {"storage.data.write_latency", 0.5},
                                                 {"host.vcpus", 2},
                                                 {"workload.round_trip", 0.5},
                                                 {"host.network_storage.iops", 2}};

TEST(Bottleneck, RelaxingTheNamedLimitHelpsMost) {
  const Overrides roomy{{"storage.data.iops", "50000"},
                        {"storage.data.throughput", "1000MiB/s"},
                        {"storage.data.network_attached", "true"},
                        {"host.network_storage.iops", "80000"},
                        {"workload.round_trip", "20us"},
                        {"workload.duration", "2s"}};
  const std::vector<Overrides> scenarios{{{"storage.data.iops", "1500"}},
                                         {{"storage.data.throughput", "15MiB/s"}},
                                         {{"storage.data.read_latency", "8ms"}},
                                         {{"storage.data.write_latency", "8ms"}},
                                         {{"host.vcpus", "1"}, {"host.cpu.speed", "0.2"}},
                                         {{"workload.round_trip", "10ms"}},
                                         {{"host.network_storage.iops", "1500"}},
                                         {{"storage.data.iops", "4000"},
                                          {"storage.data.read_latency", "3ms"},
                                          {"workload.mix", "select-only"},
                                          {"workload.clients", "8"}}};
  std::set<std::string> named;
  for (const Overrides& changes : scenarios) {
    const Scenario scenario = small(changes, roomy);
    const std::string key = simulate(scenario).bottleneck.limits.at(0).key;
    named.insert(key);
    std::pair<double, std::string> best;
    for (const auto& [other, factor] : kRelaxations) {
      Scenario relaxed = scenario;
      schema::set_number(relaxed, other, *schema::get_number(scenario, other) * factor);
      best = std::max(best, {simulate(relaxed).tps, other});
    }
    EXPECT_EQ(best.second, key) << changes.front().first;
  }
  EXPECT_EQ(named.size(), kRelaxations.size());
}

TEST(Bottleneck, AFlushThatQueuesForACoreIsNotTheDevicesDoing) {
  const Result crowded = simulate(busy_scenario(552));
  ASSERT_GT(crowded.wal.flush_ms, 50 * crowded.devices[0].by_cause.at("wal_write").latency_ms);
  EXPECT_TRUE(crowded.bottleneck.limit.starts_with("CPU")) << crowded.bottleneck.limit;
}

TEST(Bottleneck, TheHostsWorkOnARequestIsNotTheDevicesLatency) {
  const Result slow_cores = simulate(busy_scenario(14'913));
  ASSERT_GT(slow_cores.devices[0].reads.latency_ms, 1.5);  // The device takes 1 ms.
  EXPECT_EQ(slow_cores.bottleneck.limit, "CPU speed");
}

TEST(Bottleneck, ALimitThatPacesTheFlushesOwnsTheWaitForThem) {
  Scenario scenario = busy_scenario(12'300);
  const Result paced = simulate(scenario);
  EXPECT_EQ(paced.bottleneck.limit, "data IOPS");
  scenario.storage.data.write_latency.median /= 2;
  EXPECT_LT(simulate(scenario).tps, 1.05 * paced.tps);
}

TEST(Bottleneck, AFlushLargerThanTheDirtyLimitGoesAtTheDevicesSpeed) {
  const Overrides bulk{{"workload.transactions", "[{operations=[{kind='copy', rows=20000}]}]"},
                       {"workload.clients", "1"},
                       {"workload.duration", "5s"},
                       {"postgres.wal_buffers", "16MB"},
                       {"postgres.wal_writer_delay", "10s"}};
  const double roomy = simulate(small(bulk)).tps;
  EXPECT_GT(simulate(small({{"host.kernel.dirty_bytes", "1MiB"}}, bulk)).tps, roomy / 2);
}

}  // namespace
}  // namespace pgwhatif::testing
