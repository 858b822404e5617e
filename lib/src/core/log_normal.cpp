#include "core/log_normal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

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

LogNormal::LogNormal(double median, double sigma) : knots_{{0, safe_log(median)}} {
  tabulate(sigma);
}

LogNormal::LogNormal(const LatencyDistribution& latency, double sigma) {
  for (const LatencyPercentile& point : latency.percentiles) {
    const double score = normal_score(point.percent / 100);
    if (!knots_.empty() && score <= knots_.back().score) continue;
    knots_.push_back({score, safe_log(static_cast<double>(point.latency.count()))});
  }
  if (knots_.empty()) knots_.push_back({0, safe_log(static_cast<double>(latency.median.count()))});
  tabulate(sigma);
}

void LogNormal::tabulate(double sigma) {
  if (knots_.size() == 1) knots_.push_back({knots_[0].score + 1, knots_[0].logarithm + sigma});
  for (int index = 0; index < kTableSize; ++index) {
    table_.push_back(static_cast<float>(quantile((index + 0.5) / kTableSize)));
    mean_ += table_.back() / double{kTableSize};
  }
}

double LogNormal::quantile(double probability) const {
  const double score = normal_score(probability);
  std::size_t right = 1;
  while (right + 1 < knots_.size() && knots_[right].score < score) ++right;
  const Knot& low = knots_[right - 1];
  const Knot& high = knots_[right];
  const double slope = (high.logarithm - low.logarithm) / (high.score - low.score);
  // A steep last segment is not followed without end: ten times the highest percentile, at most.
  const double ceiling = knots_.back().logarithm + std::log(10.0);
  const double logarithm = low.logarithm + slope * (score - low.score);
  return std::exp(std::min(logarithm, knots_.size() > 2 ? ceiling : 35.0));
}

double LogNormal::draw_tail(Random& random) const {
  return quantile(1 - random.uniform() / kTableSize);
}

}  // namespace pgwhatif::sim
