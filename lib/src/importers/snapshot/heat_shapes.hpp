// The shapes of heat that a relation's misses choose among.
#pragma once

#include <vector>

#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {

/// Extents that cover a relation once, with the popular ones at its newest end.
using Extents = std::vector<HeatClass>;

struct HeatShape {
  Extents extents{};
  double doubt = 0;  ///< What it must gain over a simpler shape to be chosen.
};

/// The plainest first: even, or as the partitions were scanned. Then ever steeper exponential
/// slopes, and those again below a few pages that take a share of all uses.
std::vector<HeatShape> heat_shapes(const std::vector<PartitionCounts>& partitions, double pages,
                                   double buffer_pages);

/// As a scenario has them: rounded, and none if they are even.
std::vector<HeatClass> written_heat(const Extents& extents);

}  // namespace pgwhatif::importers::snapshot
