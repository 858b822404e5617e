// Simulated time: whole nanoseconds since the run began.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "pgwhatif/units.hpp"

namespace pgwhatif {

using namespace std::chrono_literals;

using Time = Duration;

/// Later than any event, yet far enough from overflow that durations can be added to it.
inline constexpr Time kNever{std::int64_t{1} << 61};

constexpr double to_seconds(Duration time) { return static_cast<double>(time.count()) * 1e-9; }
constexpr double to_milliseconds(Duration time) { return static_cast<double>(time.count()) * 1e-6; }

constexpr Duration from_nanoseconds(double count) {
  return Duration(static_cast<std::int64_t>(std::min(count, static_cast<double>(kNever.count()))));
}
constexpr Duration from_seconds(double count) { return from_nanoseconds(count * 1e9); }
constexpr Duration scaled(Duration time, double factor) {
  return from_nanoseconds(static_cast<double>(time.count()) * factor);
}

}  // namespace pgwhatif
