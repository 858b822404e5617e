#include "core/random.hpp"

#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>

namespace pgwhatif {

Random Random::fork(std::string_view name, std::uint64_t index) const {
  std::uint64_t seed = state_;
  for (const char letter : name) seed = scramble(seed + static_cast<unsigned char>(letter));
  return Random(seed + scramble(index));
}

double Random::exponential() { return boost::random::exponential_distribution<>()(*this); }

double Random::normal() { return boost::random::normal_distribution<>()(*this); }

std::int64_t Random::poisson(double mean) {
  return mean > 0 ? boost::random::poisson_distribution<std::int64_t>(mean)(*this) : 0;
}

}  // namespace pgwhatif
