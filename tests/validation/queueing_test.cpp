// The engine and the device against results of queueing theory.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "analytic/mean_values.hpp"
#include "core/histogram.hpp"
#include "support/bench.hpp"

namespace pgwhatif::sim {
namespace {

/// Erlang's C formula for the mean time in an M/M/c system, in service times.
double erlang_response(int servers, double load) {
  const double offered = servers * load;
  double blocking = 1;
  for (int count = 1; count <= servers; ++count)
    blocking = offered * blocking / (count + offered * blocking);
  const double waits = blocking / (1 - load * (1 - blocking));
  return 1 + waits / (servers - offered);
}

struct Station {
  Task<> source(Process& self, Duration gap) {
    while (true) {
      co_await self.sleep(scaled(gap, random.exponential()));
      arrivals.push(self.now());
      waiting.release();
    }
  }
  Task<> serve(Process& self) {
    while (true) {
      co_await waiting.acquire(self);
      const Time arrived = arrivals.pop();
      co_await self.sleep(scaled(1ms, random.exponential()));
      responses.record(self.now() - arrived);
    }
  }
  Random random{1};
  Fifo<Time> arrivals;
  Semaphore waiting{0};
  Histogram responses;
};

Histogram simulate_station(int servers, double load) {
  Engine engine;
  Station station;
  std::deque<Process> processes;
  Process& source = processes.emplace_back(engine);
  source.start([&] { return station.source(source, scaled(1ms, 1 / (servers * load))); });
  for (int server = 0; server < servers; ++server) {
    Process& process = processes.emplace_back(engine);
    process.start([&] { return station.serve(process); });
  }
  engine.run_until(scaled(300s, 1.0 / servers));
  return station.responses;
}

TEST(Queueing, MM1HasAnExponentialResponse) {
  const Histogram responses = simulate_station(1, 0.6);
  EXPECT_NEAR(to_milliseconds(responses.mean()), 2.5, 0.08);
  EXPECT_NEAR(to_milliseconds(responses.percentile(95)), 2.5 * std::log(20), 0.4);
}

TEST(Queueing, MMcFollowsErlang) {
  EXPECT_NEAR(to_milliseconds(simulate_station(4, 0.7).mean()), erlang_response(4, 0.7), 0.04);
}

TEST(Queueing, ATokenBucketWithoutDepthIsMD1) {
  testing::Bench bench({.limits = {.iops = 1000}, .bucket_depth = {}, .read_latency{}});
  bench.spawn([&bench](UserThread& self) -> Task<> {
    const IoRequest request{.pages = 1};
    for (Random random(1);;) {
      co_await self.sleep(scaled(1ms, random.exponential() / 0.7));
      co_await bench.device().submit(self, request);
    }
  });
  bench.engine.run_until(200s);
  const IoCounters reads = bench.device().counters.reads();
  EXPECT_NEAR(to_milliseconds(reads.total_time()) / reads.requests, 1 + 0.7 / (2 * 0.3), 0.07);
}

// Cores and a device with one server each, and a delay. Service is exponential, as the analysis
// needs.
TEST(Queueing, AClosedNetworkFollowsMeanValueAnalysis) {
  constexpr int kCustomers = 6;
  const std::vector<double> demands_ms{1.0, 1.5};
  constexpr double kThinkMs = 5;
  const double throughput = analytic::mean_values(kCustomers, kThinkMs, demands_ms).throughput;

  LatencyDistribution exponential;
  for (const double percent : {1.0, 5.0, 15.0, 30.0, 50.0, 70.0, 85.0, 95.0, 99.0, 99.9}) {
    exponential.percentiles.push_back(
        {percent, scaled(1ms, -demands_ms[1] * std::log1p(-percent / 100))});
  }
  testing::Bench bench({.read_latency = exponential, .parallelism = 1},
                       {.vcpus = 1, .cpu = {.jitter = 0}});
  Random random(2);
  bench.spawn(
      [&](UserThread& self) -> Task<> {
        const IoRequest request{.pages = 1};
        while (true) {
          co_await self.sleep(scaled(1ms, kThinkMs * random.exponential()));
          self.charge(scaled(1ms, demands_ms[0] * random.exponential()));
          co_await self.compute();
          co_await bench.device().transfer(self, request);
        }
      },
      kCustomers);
  bench.engine.run_until(100s);
  EXPECT_NEAR(bench.device().counters.reads().requests / 100e3, throughput, throughput * 0.02);
}

}  // namespace
}  // namespace pgwhatif::sim
