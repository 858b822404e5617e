// What the engine benchmarks share. simpy_models.py does the same in Python.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>

namespace benchmark {

inline constexpr double kLoad = 0.9;
inline constexpr int kTimers = 10'000;

/// Runs this many customers or timeouts, and returns a mean that theory predicts.
using Model = double (*)(std::int64_t count);

/// Prints the seconds that the chosen model took, then its mean.
inline int run(std::span<char*> arguments, Model queue, Model timers) {
  if (arguments.size() != 3) {
    std::fprintf(stderr, "usage: %s queue|timers COUNT\n", arguments[0]);
    return 2;
  }
  const Model model = std::string_view(arguments[1]) == "queue" ? queue : timers;
  const auto start = std::chrono::steady_clock::now();
  const double mean = model(std::strtoll(arguments[2], nullptr, 10));
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  std::printf("%f %f\n", taken.count(), mean);
  return 0;
}

}  // namespace benchmark
