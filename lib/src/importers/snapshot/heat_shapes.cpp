#include "importers/snapshot/heat_shapes.hpp"

#include <algorithm>
#include <cmath>

#include "importers/draft.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

Extents slope(double steepness) {
  Extents extents;
  double from = 0;
  for (const double edge : {0.5, 1.0, 2.0, 3.0, 5.0, steepness}) {
    const double to = std::min(edge, steepness);
    if (to <= from) break;
    const double share = (std::exp(-from) - std::exp(-to)) / -std::expm1(-steepness);
    extents.push_back(
        {.pages = (to - from) / steepness, .reads = share, .start = 1 - to / steepness});
    from = to;
  }
  return extents;
}

/// Nothing if they were scanned about evenly.
Extents scanned_partitions(const std::vector<PartitionCounts>& partitions) {
  constexpr std::size_t kMostExtents = 16;
  PartitionCounts all;
  for (const PartitionCounts& each : partitions) {
    all.rows += each.rows;
    all.scans += each.scans;
  }
  if (all.scans < 1000) return {};
  Extents extents;
  double start = 0;
  for (std::size_t at = 0; at < partitions.size(); ++at) {
    // The newest are told apart the most finely.
    const std::size_t left = partitions.size() - at;
    const std::size_t older = (partitions.size() + kMostExtents - 1) / kMostExtents;
    if (at % older == 0 || left <= kMostExtents / 2)
      extents.push_back({.pages = 0, .start = start});
    extents.back().pages += partitions[at].rows / all.rows;
    extents.back().reads += partitions[at].scans / all.scans;
    start += partitions[at].rows / all.rows;
  }
  double uneven = 0;
  for (const HeatClass& extent : extents) uneven += std::abs(extent.reads - extent.pages);
  return uneven < 0.2 ? Extents() : extents;
}

Extents with_peak(Extents extents, double pages, double share) {
  for (HeatClass& extent : extents) {
    extent.start = extent.start.value_or(0) * (1 - pages);
    extent.pages *= 1 - pages;
    extent.reads *= 1 - share;
  }
  extents.push_back({.pages = pages, .reads = share, .start = 1 - pages});
  return extents;
}

}  // namespace

std::vector<HeatShape> heat_shapes(const std::vector<PartitionCounts>& partitions, double pages,
                                   double buffer_pages) {
  std::vector<HeatShape> shapes = {{scanned_partitions(partitions)}};
  if (shapes[0].extents.empty()) {
    shapes[0].extents = {{.reads = 1, .start = 0}};
    for (int step = 0; step < 70 && std::pow(1.12, step) < pages; ++step) {
      shapes.push_back({slope(std::pow(1.12, step)), 0.02});
    }
  }
  // Misses cannot tell the size of a peak that stays cached.
  const double peak = std::min(0.01, 0.025 * buffer_pages / std::max(pages, 1.0));
  const std::size_t plain = shapes.size();
  for (const double share : {0.2, 0.3,   0.4,  0.5,   0.55, 0.6,  0.65, 0.7,  0.725, 0.75, 0.775,
                             0.8, 0.825, 0.85, 0.875, 0.9,  0.92, 0.94, 0.96, 0.98,  0.99, 0.997}) {
    for (std::size_t at = 0; at < plain; ++at) {
      shapes.push_back({with_peak(shapes[at].extents, peak, share), 0.05});
    }
  }
  return shapes;
}

std::vector<HeatClass> written_heat(const Extents& extents) {
  std::vector<HeatClass> classes;
  if (extents.size() < 2) return classes;
  const auto rounded = [](double share) { return std::floor(share * 1e5) / 1e5; };
  for (const HeatClass& extent : extents) {
    if (rounded(extent.reads) <= 0) continue;
    classes.push_back({.pages = std::max(significant(extent.pages), 1e-12),
                       .reads = rounded(extent.reads),
                       .writes = rounded(extent.reads),
                       .start = std::round(std::max(extent.start.value_or(0), 0.0) * 1e7) / 1e7});
  }
  return classes;
}

}  // namespace pgwhatif::importers::snapshot
