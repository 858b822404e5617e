#include "core/log_normal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

namespace pgwhatif::sim {
namespace {

/// The inverse of the standard normal distribution, by Newton's method from the centre, which
/// cannot overshoot because the curve is convex on one side and concave on the other.
double normal_score(double probability) {
  probability = std::clamp(probability, 1e-9, 1 - 1e-9);
  double score = 0;
  for (double step = 1; std::abs(step) > 1e-6; score -= step) {
    const double density = std::exp(-score * score / 2) / std::sqrt(2 * std::numbers::pi);
    step = (std::erfc(-score / std::numbers::sqrt2) / 2 - probability) / density;
  }
  return score;
}

double safe_log(double value) { return std::log(std::max(value, 1e-9)); }

}  // namespace

LogNormal::LogNormal(double median, double sigma)
    : LogNormal({{0, safe_log(median)}, {1, safe_log(median) + sigma}}) {}

LogNormal::LogNormal(const LatencyDistribution& latency, double sigma)
    : LogNormal(knots_of(latency, sigma)) {}

LogNormal::LogNormal(Knots knots) : knots_(std::move(knots)), mean_(mean_of(knots_)) {
  for (int index = 0; index < kTableSize; ++index)
    table_.push_back(static_cast<float>(quantile((index + 0.5) / kTableSize)));
}

LogNormal::Knots LogNormal::knots_of(const LatencyDistribution& latency, double sigma) {
  Knots knots;
  for (const LatencyPercentile& point : latency.percentiles) {
    const double score = normal_score(point.percent / 100);
    if (!knots.empty() && score <= knots.back().score) continue;
    knots.push_back({score, safe_log(static_cast<double>(point.latency.count()))});
  }
  if (knots.empty()) knots.push_back({0, safe_log(static_cast<double>(latency.median.count()))});
  if (knots.size() == 1) knots.push_back({knots[0].score + 1, knots[0].logarithm + sigma});
  return knots;
}

/// A steep last segment is not followed without end: ten times the highest percentile, at most.
double LogNormal::ceiling_of(const Knots& knots) {
  return knots.size() > 2 ? knots.back().logarithm + std::log(10.0) : 35.0;
}

double LogNormal::mean_of(const Knots& knots) {
  const auto above = [](double score) { return std::erfc(score / std::numbers::sqrt2) / 2; };
  const double ceiling = ceiling_of(knots);
  double mean = 0;
  double from = -HUGE_VAL;
  for (std::size_t right = 1; right < knots.size(); ++right) {
    const Knot& low = knots[right - 1];
    const Knot& high = knots[right];
    const double slope = (high.logarithm - low.logarithm) / (high.score - low.score);
    const double at_ceiling = slope > 0 ? low.score + (ceiling - low.logarithm) / slope : HUGE_VAL;
    const double to = right + 1 < knots.size() ? high.score : at_ceiling;
    // In logarithms, as a steep segment's first factor alone overflows.
    const double share = above(slope - to) - above(slope - from);
    mean += std::exp(low.logarithm + slope * (slope / 2 - low.score) + std::log(share));
    from = to;
  }
  return mean + std::exp(ceiling) * above(from);
}

double LogNormal::quantile(double probability) const {
  const double score = normal_score(probability);
  std::size_t right = 1;
  while (right + 1 < knots_.size() && knots_[right].score < score) ++right;
  const Knot& low = knots_[right - 1];
  const Knot& high = knots_[right];
  const double slope = (high.logarithm - low.logarithm) / (high.score - low.score);
  return std::exp(std::min(low.logarithm + slope * (score - low.score), ceiling_of(knots_)));
}

double LogNormal::draw_tail(Random& random) const {
  return quantile(1 - random.uniform() / kTableSize);
}

}  // namespace pgwhatif::sim
