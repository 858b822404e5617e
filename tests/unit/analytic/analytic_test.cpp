#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "analytic/cache.hpp"
#include "analytic/checkpoints.hpp"
#include "analytic/mean_values.hpp"
#include "analytic/throughput.hpp"

namespace pgwhatif::analytic {
namespace {

TEST(Che, UniformUseHitsByTheShareThatFits) {
  const double lifetime =
      lifetime_for(250, [](double time) { return cached(1000, 1, time).pages; });
  EXPECT_NEAR(lifetime, -1000 * std::log(0.75), 3);
  EXPECT_NEAR(cached(1000, 1, lifetime).misses, 0.75, 0.003);
}

TEST(Che, DataThatFitsNeverMisses) {
  const double lifetime = lifetime_for(101, [](double time) { return cached(100, 1, time).pages; });
  EXPECT_EQ(cached(100, 1, lifetime).misses, 0);
}

TEST(Che, StepsOfRankGiveTheSumOverEveryPage) {
  constexpr int kPages = 100'000;
  constexpr double kLifetime = 20'000;
  const auto zipf = [](double first, double last) {
    return (std::log1p(last) - std::log1p(first)) / std::log1p(kPages);
  };
  Cached exact;
  for (int page = 0; page < kPages; ++page) {
    const double uses = zipf(page, page + 1);
    exact.pages += -std::expm1(-uses * kLifetime);
    exact.misses += uses * std::exp(-uses * kLifetime);
  }
  const Cached stepped = cached_by_rank(kPages, zipf, kLifetime);
  EXPECT_NEAR(stepped.pages / exact.pages, 1, 0.001);
  EXPECT_NEAR(stepped.misses / exact.misses, 1, 0.001);
}

TEST(ThroughputBound, IsTheLeastOfTheLimitsThatApply) {
  ThroughputBound bound;
  bound.add_arrivals(0);
  bound.add_resource(3000, 0);
  EXPECT_TRUE(std::isinf(bound.tps()));
  bound.add_clients(64, 0.016);
  EXPECT_DOUBLE_EQ(bound.tps(), 4000);
  bound.add_resource(3000, 2);
  bound.add_arrivals(2000);
  EXPECT_DOUBLE_EQ(bound.tps(), 1500);
}

TEST(ThroughputBound, HoldsADeviceToEachOfItsBaselines) {
  const auto tps = [](const DeviceOptions& device) {
    ThroughputBound bound;
    bound.add_device(device, {.iops = 500},
                     {.reads = 4, .writes = 1, .read_bytes = 200, .written_bytes = 50});
    return bound.tps();
  };
  EXPECT_EQ(tps({.limits = {.iops = 1000, .burst_iops = 3000}}), 200);
  EXPECT_EQ(tps({.limits = {.iops = 1000}, .network_attached = true}), 100);
  EXPECT_EQ(tps({.limits = {.throughput = {1000}}}), 4);
  EXPECT_EQ(tps({.read_iops = 1000}), 250);
  EXPECT_EQ(tps({.write_iops = 1000}), 1000);
  EXPECT_EQ(tps({.read_throughput = {1000}}), 5);
  EXPECT_EQ(tps({.write_throughput = {1000}}), 20);
}

TEST(MeanValues, ABalancedNetworkHasItsClosedForm) {
  const MeanValues found = mean_values(10, 0, std::array{0.5, 0.5, 0.5});
  EXPECT_NEAR(found.throughput, 10 / ((10 + 3 - 1) * 0.5), 1e-12);
  EXPECT_NEAR(found.queues[2], 10.0 / 3, 1e-12);
}

// With three clients and a service of half the delay, the station has 0 to 3 of them in the
// proportions 4 : 6 : 6 : 3.
TEST(MeanValues, OneStationIsTheMachineRepairModel) {
  const MeanValues found = mean_values(3, 2, std::array{1.0});
  EXPECT_NEAR(found.throughput, 15.0 / 19, 1e-12);
  EXPECT_NEAR(found.queues[0], 27.0 / 19, 1e-12);
}

TEST(CheckpointCycle, EndsByTimeOrByWal) {
  const double wal = wal_per_cycle(1900, 0.9);
  EXPECT_DOUBLE_EQ(checkpoint_cycle(300, wal, 10), 100);
  EXPECT_EQ(checkpoint_cycle(300, wal, 1), 300);
  EXPECT_EQ(checkpoint_cycle(300, wal, 0), 300);
}

}  // namespace
}  // namespace pgwhatif::analytic
