#pragma once

#include <vector>

#include "core/random.hpp"
#include "pgwhatif/options/storage.hpp"

namespace pgwhatif::sim {

/// A distribution whose logarithm is a broken line over the standard normal score: a plain
/// log-normal, or one bent through measured percentiles. Draws come from a table, but for the tail.
class LogNormal {
 public:
  LogNormal(double median, double sigma);
  /// In nanoseconds. `sigma` applies where fewer than two percentiles are known.
  LogNormal(const LatencyDistribution& latency, double sigma);

  [[nodiscard]] double mean() const { return mean_; }
  /// The same, with no table made.
  static double mean_of(const LatencyDistribution& latency, double sigma) {
    return mean_of(knots_of(latency, sigma));
  }

  double operator()(Random& random) const {
    const auto index = static_cast<std::size_t>(random.below(kTableSize));
    return index + 1 < kTableSize ? table_[index] : draw_tail(random);
  }

 private:
  static constexpr int kTableSize = 1024;
  struct Knot {
    double score;
    double logarithm;
  };

  using Knots = std::vector<Knot>;

  explicit LogNormal(Knots knots);
  static Knots knots_of(const LatencyDistribution& latency, double sigma);
  static double ceiling_of(const Knots& knots);
  static double mean_of(const Knots& knots);
  [[nodiscard]] double quantile(double probability) const;
  double draw_tail(Random& random) const;

  Knots knots_;
  double mean_;
  std::vector<float> table_;
};

}  // namespace pgwhatif::sim
