#include "estimate/latency.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analytic/cache.hpp"

namespace pgwhatif::estimation {
namespace {

/// Wilson and Hilferty: the cube root of a gamma variate is nearly normal.
double share_below(const LatencyMode& mode, double seconds) {
  const double spread = std::clamp(mode.variance / (9 * mode.mean_s * mode.mean_s), 1e-8, 0.9);
  const double score = (std::cbrt(seconds / mode.mean_s) - 1 + spread) / std::sqrt(spread);
  return std::erfc(-score / std::numbers::sqrt2) / 2;
}

}  // namespace

LatencySummary summarise_modes(std::span<const LatencyMode> modes) {
  double total = 0;
  double mean_s = 0;
  for (const LatencyMode& mode : modes) {
    total += mode.weight;
    mean_s += mode.weight * mode.mean_s;
  }
  if (!(mean_s > 0) || !std::isfinite(mean_s)) return {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  const auto below = [&](double seconds) {
    double sum = 0;
    for (const LatencyMode& mode : modes) sum += mode.weight * share_below(mode, seconds);
    return sum / total;
  };
  const auto at = [&](double share) { return 1000 * analytic::lifetime_for(share, below); };
  return {1000 * mean_s / total, at(0.5), at(0.9), at(0.95), at(0.99), NAN, NAN};
}

}  // namespace pgwhatif::estimation
