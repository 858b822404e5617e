#pragma once

#include <deque>
#include <functional>

#include "kernel/machine.hpp"

namespace pgwhatif::testing {

/// A machine whose CPU takes no time, with threads to drive it.
struct Bench {
  explicit Bench(const DeviceOptions& device, HostOptions host = {})
      : machine(engine, without_cpu_costs(std::move(host)), {.data = device}, 4096, Random(1)) {}

  static HostOptions without_cpu_costs(HostOptions host) {
    host.cpu.device_request = host.cpu.device_page = host.cpu.context_switch = {};
    return host;
  }

  /// Keeps `body` for the whole run, as a coroutine lambda's captures live in it.
  void spawn(const std::function<sim::Task<>(sim::UserThread&)>& body, int copies = 1) {
    const auto& kept = bodies.emplace_back(body);
    for (int copy = 0; copy < copies; ++copy) {
      sim::UserThread& thread = threads.emplace_back(machine.cpu());
      thread.start([&kept, &thread] { return kept(thread); });
    }
  }

  sim::BlockDevice& device() { return machine.data_device(); }

  sim::Engine engine;
  sim::Machine machine;
  std::deque<std::function<sim::Task<>(sim::UserThread&)>> bodies;
  std::deque<sim::UserThread> threads;
};

}  // namespace pgwhatif::testing
