// Popularity in closed form, for readers that draw no keys.
#pragma once

#include <vector>

namespace pgwhatif::sim {

/// A part of a relation, as shares of its length, over which `share` of the uses fall evenly.
/// Bands may overlap.
struct Band {
  double from = 0;
  double to = 1;
  double share = 1;
};

using Bands = std::vector<Band>;

/// The popularity of `pages`, hottest first, on which `items` of that popularity lie at random.
Bands scatter(Bands bands, double items, double pages);

/// Of `items` that are drawn by bands which do not overlap.
struct Collisions {
  double hottest = 0;    ///< The chance of the most popular item.
  double same_item = 0;  ///< The chance that two draws agree.
};
Collisions collisions(const Bands& bands, double items);

}  // namespace pgwhatif::sim
