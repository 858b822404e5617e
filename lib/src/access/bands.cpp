#include "access/bands.hpp"

#include <algorithm>
#include <cmath>

namespace pgwhatif::sim {

// A page is ranked by its hottest item. Cooler items add evenly to the pages that have a rank.
Bands scatter(Bands bands, double items, double pages) {
  std::ranges::sort(bands, std::greater(),
                    [](const Band& band) { return band.share / (band.to - band.from); });
  Bands scattered;
  double ranked = 0;
  for (const Band& band : bands) {
    const double reached =
        ranked - (1 - ranked) * std::expm1(-(band.to - band.from) * items / pages);
    if (ranked > 0) scattered.push_back({0, ranked, band.share * ranked});
    if (reached > ranked) scattered.push_back({ranked, reached, band.share * (1 - ranked)});
    ranked = reached;
  }
  return scattered;
}

Collisions collisions(const Bands& bands, double items) {
  Collisions found;
  for (const Band& band : bands) {
    const double each = band.share / std::max(1.0, (band.to - band.from) * items);
    found.hottest = std::max(found.hottest, each);
    found.same_item += each * band.share;
  }
  return found;
}

}  // namespace pgwhatif::sim
