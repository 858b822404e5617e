// The benchmark models on SimGrid's actors, with the random generator of engine_models.cpp.
#include <queue>
#include <simgrid/s4u.hpp>

#include "benchmark.hpp"
#include "core/random.hpp"

namespace {

namespace s4u = simgrid::s4u;

s4u::Host* make_host() {
  s4u::NetZone* zone = s4u::create_full_zone("zone");
  s4u::Host* host = zone->create_host("host", 1e9);
  zone->seal();
  return host;
}

double queue(std::int64_t count) {
  const s4u::Engine engine("queue");
  s4u::Host* host = make_host();
  pgwhatif::Random random(1);
  std::queue<double> arrivals;
  const s4u::SemaphorePtr waiting = s4u::Semaphore::create(0);
  double total_s = 0;
  s4u::Actor::create("source", host, [&] {
    for (std::int64_t customer = 0; customer < count; ++customer) {
      s4u::this_actor::sleep_for(random.exponential() / benchmark::kLoad);
      arrivals.push(s4u::Engine::get_clock());
      waiting->release();
    }
  });
  s4u::Actor::create("server", host, [&] {
    for (std::int64_t customer = 0; customer < count; ++customer) {
      waiting->acquire();
      s4u::this_actor::sleep_for(random.exponential());
      total_s += s4u::Engine::get_clock() - arrivals.front();
      arrivals.pop();
    }
  });
  engine.run();
  return total_s / count;
}

double timers(std::int64_t count) {
  const s4u::Engine engine("timers");
  s4u::Engine::set_config("contexts/stack-size:64");
  s4u::Host* host = make_host();
  pgwhatif::Random random(1);
  std::int64_t left = count;
  double total_s = 0;
  for (int timer = 0; timer < benchmark::kTimers; ++timer) {
    s4u::Actor::create("sleeper", host, [&] {
      while (left-- > 0) {
        const double start = s4u::Engine::get_clock();
        s4u::this_actor::sleep_for(random.exponential());
        total_s += s4u::Engine::get_clock() - start;
      }
    });
  }
  engine.run();
  return total_s / count;
}

}  // namespace

int main(int argc, char** argv) { return benchmark::run({argv, argv + argc}, queue, timers); }
