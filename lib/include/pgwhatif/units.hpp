// The quantities that scenarios are written in.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace pgwhatif {

using Duration = std::chrono::nanoseconds;

struct Bytes {
  std::int64_t count = 0;
  auto operator<=>(const Bytes&) const = default;
};

struct Throughput {
  double bytes_per_second = 0;
  auto operator<=>(const Throughput&) const = default;
};

constexpr Bytes kibibytes(std::int64_t count) { return {count * 1024}; }
constexpr Bytes mebibytes(std::int64_t count) { return kibibytes(count * 1024); }
constexpr Bytes gibibytes(std::int64_t count) { return mebibytes(count * 1024); }
constexpr Throughput mebibytes_per_second(double rate) { return {rate * 1024 * 1024}; }

}  // namespace pgwhatif
