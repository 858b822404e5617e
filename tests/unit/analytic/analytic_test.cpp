#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "analytic/cache.hpp"
#include "analytic/checkpoints.hpp"
#include "analytic/mean_values.hpp"
#include "analytic/throughput.hpp"
#include "analytic/two_caches.hpp"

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

TEST(TwoCaches, EvenUseMissesWhatThePageCacheCannotHold) {
  const std::array classes{PageClass{.pages = 100'000, .uses = 1000}};
  const DeviceReads reads = device_reads(classes, {.buffers = 1000, .page_cache = 40'000}, 1e6);
  EXPECT_NEAR(reads.per_second, 600, 10);
  EXPECT_EQ(reads.low, reads.high);
  const Caches with_wal{1000, 40'000, 500, 1e9};
  EXPECT_GT(device_reads(classes, with_wal, 1e6).per_second, 700);
  EXPECT_EQ(device_reads(classes, {.buffers = 1000, .page_cache = 101'000}, 1e6).per_second, 0);
}

TEST(TwoCaches, TheRangeOpensPastTheTimeWatched) {
  const std::array classes{PageClass{20'000, 800}, PageClass{80'000, 200}};
  const Caches caches{.buffers = 1000, .page_cache = 40'000};
  const DeviceReads longer = device_reads(classes, caches, 60);
  const DeviceReads shorter = device_reads(classes, caches, 10);
  ASSERT_GT(longer.lifetime_s, 60);
  EXPECT_LT(shorter.low, longer.low);
  EXPECT_LT(longer.low, longer.per_second);
  EXPECT_LT(longer.per_second, longer.high);
  EXPECT_LT(longer.high, shorter.high);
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
