// Percentiles of a mixture of kinds of transaction, each known by its mean and variance.
#pragma once

#include <span>

#include "pgwhatif/result.hpp"

namespace pgwhatif::estimation {

struct LatencyMode {
  double weight = 0;
  double mean_s = 0;
  double variance = 0;
};

/// Each mode is taken as a gamma distribution. There is no maximum.
LatencySummary summarise_modes(std::span<const LatencyMode> modes);

}  // namespace pgwhatif::estimation
