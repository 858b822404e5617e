// Mean-value analysis of a closed network: exact where service times are exponential.
#pragma once

#include <span>
#include <vector>

namespace pgwhatif::analytic {

struct MeanValues {
  double throughput = 0;
  std::vector<double> queues{};  ///< Clients at each station, waiting or being served.
};

/// Each round, a client spends `delay` without queueing and needs `demands` of stations that have
/// one server each. Times may be in any one unit, and must not all be zero.
MeanValues mean_values(int clients, double delay, std::span<const double> demands);

}  // namespace pgwhatif::analytic
