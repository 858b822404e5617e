#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "core/fifo.hpp"
#include "core/histogram.hpp"
#include "core/log_normal.hpp"
#include "core/slot_table.hpp"

namespace pgwhatif::sim {
namespace {

TEST(Random, ForksAreRepeatableAndDistinct) {
  const Random root(7);
  EXPECT_EQ(root.fork("disk")(), Random(7).fork("disk")());
  EXPECT_NE(root.fork("disk")(), root.fork("cpu")());
  EXPECT_NE(root.fork("client", 0)(), root.fork("client", 1)());
}

TEST(Histogram, PercentilesAreWithinItsResolution) {
  Histogram histogram;
  for (int value = 1; value <= 100'000; ++value) histogram.record(value * 1us);
  EXPECT_NEAR(to_milliseconds(histogram.mean()), 50, 0.001);
  EXPECT_NEAR(to_milliseconds(histogram.percentile(50)), 50, 0.1);
  EXPECT_NEAR(to_milliseconds(histogram.percentile(99.9)), 99.9, 0.5);
  EXPECT_EQ(histogram.max(), 100ms);
}

TEST(Fifo, KeepsItsOrderWhileGrowing) {
  Fifo<int> fifo(4);
  int next_out = 0;
  for (int value = 0; value < 1000; ++value) {
    fifo.push(value);
    if (value % 3 == 0) {
      ASSERT_EQ(fifo.pop(), next_out++);
    }
  }
  EXPECT_EQ(fifo.size(), 1000 - next_out);
}

TEST(IndexTable, AgreesWithAMapUnderRandomChanges) {
  IndexTable table(4);
  std::map<std::int64_t, bool> present;
  Random random(3);
  for (int step = 0; step < 50'000; ++step) {
    const std::int64_t key = random.below(3000);
    const auto found = table.find(spread(key), [&](std::int64_t index) { return index == key; });
    ASSERT_EQ(found == key, present[key]);
    present[key] ? table.erase(spread(key), key) : table.insert(spread(key), key);
    present[key] = !present[key];
  }
}

Histogram sample(const LogNormal& distribution) {
  Histogram histogram;
  Random random(1);
  for (int draw = 0; draw < 200'000; ++draw)
    histogram.record(from_nanoseconds(distribution(random)));
  return histogram;
}

TEST(LogNormal, HasTheMeanAndTailOfItsSigma) {
  const Histogram drawn = sample(LogNormal(1e6, 0.5));
  EXPECT_NEAR(to_milliseconds(drawn.mean()), std::exp(0.125), 0.01);
  EXPECT_NEAR(to_milliseconds(drawn.percentile(99)), std::exp(0.5 * 2.326), 0.08);
}

TEST(LogNormal, PassesThroughGivenPercentiles) {
  const Histogram drawn = sample(LogNormal({1ms, {{50, 1ms}, {90, 1500us}, {99, 9ms}}}, 0));
  EXPECT_NEAR(to_milliseconds(drawn.percentile(50)), 1, 0.02);
  EXPECT_NEAR(to_milliseconds(drawn.percentile(90)), 1.5, 0.05);
  EXPECT_NEAR(to_milliseconds(drawn.percentile(99)), 9, 0.6);
}

}  // namespace
}  // namespace pgwhatif::sim
