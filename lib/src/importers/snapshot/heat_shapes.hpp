// The shapes of heat that a relation's misses choose among.
#pragma once

#include <vector>

#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {

/// Extents that cover a relation once. `reads` is the share of all uses. No `writes`: the same.
using Extents = std::vector<HeatClass>;

struct HeatShape {
  Extents extents{};
  double doubt = 0;  ///< What it must gain over a simpler shape to be chosen.
};

/// The plainest first: even, or as the partitions were scanned. Then ever steeper exponential
/// slopes, and those again below a few pages that take a share of all uses.
std::vector<HeatShape> heat_shapes(const std::vector<PartitionCounts>& partitions, double pages,
                                   double buffer_pages);

/// A relation's uses that follow its heat.
struct HeatDemand {
  double pages = 1;
  double uses = 0;
  double writes = 0;        ///< Of those.
  double even_uses = 0;     ///< Besides, of any page.
  double misses = 0;        ///< Of both kinds,
  double write_misses = 0;  ///< and of the writes alone.
};

/// The samples give each class its part of the misses, and so its uses. The uses that are left
/// over go to the pages that stayed in the buffers.
Extents sampled_heat(const SampledRelation& sampled, const HeatDemand& demand, double buffer_pages);

/// As a scenario has them: rounded, and none if they are even.
std::vector<HeatClass> written_heat(const Extents& extents, double write_share, bool scattered);

}  // namespace pgwhatif::importers::snapshot
