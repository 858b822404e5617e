// Random streams that give the same numbers with every compiler and standard library.
#pragma once

#include <cstdint>
#include <string_view>

namespace pgwhatif {

/// A bijection that scatters nearby integers (the SplitMix64 finaliser).
constexpr std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27U)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31U);
}

/// Maps 64 uniform bits onto [0, bound) without a division.
constexpr std::int64_t reduce(std::uint64_t bits, std::int64_t bound) {
  return static_cast<std::int64_t>((static_cast<__uint128_t>(bits) * bound) >> 64U);
}

/// Maps 64 uniform bits onto [0, 1).
constexpr double to_unit(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 11U)) * 0x1p-53;
}

/// Rounds a number that is not negative, without llround's call into the maths library.
constexpr std::int64_t nearest(double value) {
  return (static_cast<std::int64_t>(2 * value) + 1) / 2;
}

/// SplitMix64. Each component forks its own stream by name, so that changing one component leaves
/// the numbers that the others see unchanged.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed) : state_(scramble(seed)) {}

  [[nodiscard]] Random fork(std::string_view name, std::uint64_t index = 0) const;

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() { return scramble(state_ += 0x9e3779b97f4a7c15U); }

  double uniform() { return to_unit((*this)()); }
  std::int64_t below(std::int64_t bound) { return reduce((*this)(), bound); }
  bool chance(double probability) { return uniform() < probability; }
  /// Rounds up or down so that the mean is `value`, which must not be negative.
  std::int64_t round(double value) { return static_cast<std::int64_t>(value + uniform()); }
  double exponential();
  double normal();
  std::int64_t poisson(double mean);

 private:
  std::uint64_t state_;
};

}  // namespace pgwhatif
