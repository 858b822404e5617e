// The benchmark models on pgwhatif's engine, with the primitives that the simulator uses.
#include <deque>

#include "benchmark.hpp"
#include "core/fifo.hpp"
#include "core/random.hpp"
#include "engine/waiting.hpp"

namespace pgwhatif::sim {
namespace {

struct Line {
  Random random{1};
  Fifo<Time> arrivals{};
  Semaphore waiting{0};
  double total_s = 0;
};

Task<> source(Process& self, Line& line, std::int64_t count) {
  for (std::int64_t customer = 0; customer < count; ++customer) {
    co_await self.sleep(from_seconds(line.random.exponential() / benchmark::kLoad));
    line.arrivals.push(self.now());
    line.waiting.release();
  }
}

Task<> server(Process& self, Line& line, std::int64_t count) {
  for (std::int64_t customer = 0; customer < count; ++customer) {
    co_await line.waiting.acquire(self);
    const Time arrival = line.arrivals.pop();
    co_await self.sleep(from_seconds(line.random.exponential()));
    line.total_s += to_seconds(self.now() - arrival);
  }
}

double queue(std::int64_t count) {
  Engine engine;
  Line line;
  Process arriving(engine);
  Process serving(engine);
  arriving.start([&] { return source(arriving, line, count); });
  serving.start([&] { return server(serving, line, count); });
  engine.run_until(kNever);
  return line.total_s / count;
}

Task<> sleeper(Process& self, Random& random, std::int64_t& left, double& total_s) {
  while (left-- > 0) {
    const Time start = self.now();
    co_await self.sleep(from_seconds(random.exponential()));
    total_s += to_seconds(self.now() - start);
  }
}

double timers(std::int64_t count) {
  Engine engine;
  Random random(1);
  std::int64_t left = count;
  double total_s = 0;
  std::deque<Process> processes;
  for (int timer = 0; timer < benchmark::kTimers; ++timer) {
    Process& process = processes.emplace_back(engine);
    process.start([&] { return sleeper(process, random, left, total_s); });
  }
  engine.run_until(kNever);
  return total_s / count;
}

}  // namespace
}  // namespace pgwhatif::sim

int main(int argc, char** argv) {
  return benchmark::run({argv, argv + argc}, pgwhatif::sim::queue, pgwhatif::sim::timers);
}
