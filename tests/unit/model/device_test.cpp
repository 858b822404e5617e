#include <gtest/gtest.h>

#include "support/bench.hpp"

namespace pgwhatif::sim {
namespace {

using testing::Bench;

DeviceOptions constant(Duration latency) {
  return {.bucket_depth = {},
          .read_latency{latency},
          .write_latency{latency},
          .latency_sigma = 0,
          .wbt_latency{}};
}

/// Each of `copies` threads repeats one request, at the next pages if `adjacent`.
void repeat(Bench& bench, IoCause cause, int pages, int copies, bool adjacent = false) {
  bench.spawn(
      [&bench, cause, pages, adjacent](UserThread& self) -> Task<> {
        for (IoRequest request{.pages = pages, .cause = cause};;
             request.first += adjacent ? pages : 997) {
          co_await bench.device().transfer(self, request);
        }
      },
      copies);
}

TEST(Device, ReadsAndWritesShareOneLimitOrHaveTheirOwn) {
  DeviceOptions shared = constant(100us);
  shared.limits.iops = 1000;
  DeviceOptions separate = constant(100us);
  separate.read_iops = 1000;
  separate.write_iops = 300;
  for (const auto& [options, reads, writes] :
       {std::tuple(shared, 500, 500), {separate, 1000, 300}}) {
    Bench bench(options);
    repeat(bench, IoCause::data_read, 1, 8);
    repeat(bench, IoCause::writeback, 1, 8);
    bench.engine.run_until(1s);
    EXPECT_NEAR(bench.device().counters.reads().requests, reads, 10);
    EXPECT_NEAR(bench.device().counters.writes().requests, writes, 10);
  }
}

TEST(Device, LargeRequestsAreSplitAndAdjacentOnesMerged) {
  Bench splitting(constant(1ms));
  repeat(splitting, IoCause::data_read, 128, 1);
  splitting.engine.run_until(1500us);
  EXPECT_EQ(splitting.device().counters.reads().requests, 4);

  DeviceOptions options = constant(1ms);
  options.sequential_merge_size = kibibytes(32);
  Bench merging(options);
  repeat(merging, IoCause::data_read, 4, 1, true);
  merging.engine.run_until(80500us);
  EXPECT_EQ(merging.device().counters.reads().requests, 80);
  EXPECT_EQ(merging.device().counters.reads().operations, 10);
}

TEST(Device, LatencyGrowsWithSize) {
  DeviceOptions options = constant(1ms);
  options.read_transfer_rate = {8192.0 * 1000};
  Bench bench(options);
  repeat(bench, IoCause::data_read, 10, 1);
  bench.engine.run_until(1005ms);
  EXPECT_EQ(bench.device().counters.reads().requests, 100);
}

TEST(Device, TheQueueBoundsRequestsInFlight) {
  DeviceOptions options = constant(10ms);
  options.nr_requests = 4;
  Bench bench(options);
  repeat(bench, IoCause::data_read, 1, 32);
  bench.engine.run_until(1005ms);
  EXPECT_EQ(bench.device().counters.reads().requests, 400);
}

TEST(Device, CreditsLastForTheBurstDuration) {
  DeviceOptions options = constant(100us);
  options.limits = {.iops = 100, .burst_iops = 1000, .burst_duration = 10s};
  Bench bench(options);
  repeat(bench, IoCause::data_read, 1, 4);
  bench.engine.run_until(20s);
  EXPECT_NEAR(bench.device().counters.reads().requests, 10 * 1000 + 10 * 100, 20);
  EXPECT_NEAR(to_seconds(*bench.device().credits_end({})), 10, 0.1);
}

TEST(Device, WritebackThrottlingFavoursReads) {
  const auto reads_with = [](Duration target) {
    DeviceOptions options = constant(500us);
    options.limits.iops = 2000;
    options.wbt_latency = target;
    Bench bench(options);
    repeat(bench, IoCause::data_read, 1, 8);
    repeat(bench, IoCause::writeback, 1, 100);
    bench.engine.run_until(3s);
    return bench.device().counters.reads().requests;
  };
  EXPECT_GT(reads_with(2ms), 5 * reads_with({}));
}

TEST(Device, EachStripeIsThrottledApart) {
  const auto writes_with = [](int stripes) {
    DeviceOptions options = constant(5ms);
    options.wbt_latency = 2ms;
    options.stripes = stripes;
    Bench bench(options);
    repeat(bench, IoCause::data_read, 1, 32);
    repeat(bench, IoCause::writeback, 1, 64);
    bench.engine.run_until(10s);
    return bench.device().counters.writes().requests;
  };
  EXPECT_GT(writes_with(4), 2 * writes_with(1));
}

}  // namespace
}  // namespace pgwhatif::sim
