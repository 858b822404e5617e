#include "analytic/mean_values.hpp"

#include <numeric>

namespace pgwhatif::analytic {

MeanValues mean_values(int clients, double delay, std::span<const double> demands) {
  MeanValues found{.queues = std::vector<double>(demands.size())};
  std::vector<double> stays(demands.size());
  for (int population = 1; population <= clients; ++population) {
    // An arriving client finds the queue that the network would have without it.
    for (std::size_t station = 0; station < demands.size(); ++station) {
      stays[station] = demands[station] * (1 + found.queues[station]);
    }
    found.throughput = population / std::accumulate(stays.begin(), stays.end(), delay);
    for (std::size_t station = 0; station < demands.size(); ++station) {
      found.queues[station] = found.throughput * stays[station];
    }
  }
  return found;
}

}  // namespace pgwhatif::analytic
