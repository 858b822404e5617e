#include <gtest/gtest.h>

#include <set>
#include <stdexcept>
#include <vector>

#include "core/random.hpp"
#include "engine/waiting.hpp"

namespace pgwhatif::sim {
namespace {

Task<int> after(Process& self, Duration delay, int value) {
  co_await self.sleep(delay);
  co_return value;
}

Task<> note_after(Process& self, Duration delay, std::vector<int>& seen, int value) {
  seen.push_back(co_await after(self, delay, value));
}

TEST(Engine, ResumesNestedTasksInTimeOrder) {
  Engine engine;
  std::vector<int> seen;
  Process slow(engine);
  Process quick(engine);
  slow.start([&] { return note_after(slow, 3s, seen, 1); });
  quick.start([&] { return note_after(quick, 1s, seen, 2); });
  engine.run_until(2s);
  EXPECT_EQ(seen, std::vector{2});
  EXPECT_EQ(engine.now(), 2s);
  EXPECT_TRUE(slow.running());
  engine.run_until(5s);
  EXPECT_EQ(seen, (std::vector{2, 1}));
  EXPECT_FALSE(slow.running());
}

Task<> take_turn(Process& self, Semaphore& turns, std::vector<int>& seen, int value) {
  co_await turns.acquire(self);
  seen.push_back(value);
}

TEST(Engine, ACancelledWaiterNeitherRunsNorTakesAPermit) {
  Engine engine;
  Semaphore turns(0);
  std::vector<int> seen;
  Process first(engine);
  Process second(engine);
  first.start([&] { return take_turn(first, turns, seen, 1); });
  second.start([&] { return take_turn(second, turns, seen, 2); });
  engine.run_until(1s);
  first.cancel();
  turns.release();
  engine.run_until(2s);
  EXPECT_EQ(seen, std::vector{2});
}

Task<> note_wakes(Process& self, Latch& latch, std::vector<Time>& wakes) {
  while (true) {
    co_await latch.wait_until(self.now() + 10s);
    wakes.push_back(self.now());
  }
}

TEST(Engine, ALatchWakesWhenSetOrAtItsDeadline) {
  Engine engine;
  Process process(engine);
  Latch latch(process);
  std::vector<Time> wakes;
  process.start([&] { return note_wakes(process, latch, wakes); });
  engine.run_until(4s);
  latch.set();
  engine.run_until(30s);
  EXPECT_EQ(wakes, (std::vector<Time>{4s, 14s, 24s}));
}

Task<> fail_later(Process& self) {
  co_await self.sleep(1s);
  throw std::runtime_error("broken");
}

Task<> continue_after_failure(Process& self, bool& continued) {
  co_await fail_later(self);
  continued = true;
}

TEST(Engine, AnExceptionEndsTheRun) {
  Engine engine;
  Process process(engine);
  bool continued = false;
  process.start([&] { return continue_after_failure(process, continued); });
  EXPECT_THROW(engine.run_until(5s), std::runtime_error);
  EXPECT_FALSE(continued);
}

TEST(TimerQueue, GivesEventsInTimeOrderFromTheWheelAndTheHeap) {
  TimerQueue queue;
  std::multiset<std::int64_t> expected;
  Random random(1);
  std::int64_t now = 0;
  for (int step = 0; step < 200'000; ++step) {
    if (expected.empty() || random.chance(expected.size() < 300 ? 0.55 : 0.4)) {
      const std::int64_t time = now + random.below(std::int64_t{1} << random.below(26));
      queue.push(now, {time, nullptr});
      expected.insert(time);
    } else {
      now = expected.extract(expected.begin()).value();
      ASSERT_EQ(queue.first_time(), now);
      queue.pop();
    }
  }
}

}  // namespace
}  // namespace pgwhatif::sim
