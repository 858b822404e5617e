#include "analytic/clock_sweep.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace pgwhatif::analytic {
namespace {

constexpr int kTopUsage = 5;  // BM_MAX_USAGE_COUNT

/// `at_least[n]` is the chance of n or more uses in a turn.
double turns_cached(const std::array<double, kTopUsage + 1>& at_least, double unused, int pins) {
  // The count falls by one at a time, so a stay is the sum of the turns that each fall takes.
  std::array<double, kTopUsage + 1> fall{};
  fall[kTopUsage] = 1;
  for (int count = kTopUsage - 1; count >= 0; --count) {
    double turns = 1;
    for (int above = count + 1; above < kTopUsage; ++above) {
      turns += fall[above] * at_least[(above - count + pins) / pins];
    }
    fall[count] = turns / unused;
  }
  double sum = 0;
  for (int count = 0; count <= pins; ++count) sum += fall[count];
  return sum;
}

}  // namespace

double absent_from_clock(double uses, double pins) {
  if (uses > 20) return 0;
  const double unused = std::exp(-uses);
  std::array<double, kTopUsage + 1> at_least{1};
  double exactly = unused;
  for (int count = 1; count <= kTopUsage; ++count) {
    at_least[count] = std::max(0.0, at_least[count - 1] - exactly);
    exactly *= uses / count;
  }
  pins = std::clamp<double>(pins, 1, kTopUsage);
  const int fewer = std::min(static_cast<int>(pins), kTopUsage - 1);
  const double turns = std::lerp(turns_cached(at_least, unused, fewer),
                                 turns_cached(at_least, unused, fewer + 1), pins - fewer);
  return 1 / (1 + uses * turns);
}

}  // namespace pgwhatif::analytic
