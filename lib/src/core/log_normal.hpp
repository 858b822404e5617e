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

  void tabulate(double sigma);
  [[nodiscard]] double quantile(double probability) const;
  double draw_tail(Random& random) const;

  std::vector<Knot> knots_;
  std::vector<float> table_;
  double mean_ = 0;
};

}  // namespace pgwhatif::sim
