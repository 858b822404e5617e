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

/// Misses cannot tell the size of a peak that stays cached.
double peak_pages(double pages, double buffer_pages) {
  return std::min(0.01, 0.025 * buffer_pages / std::max(pages, 1.0));
}

/// Makes a member add up to one. What is lacking goes to the `peaks`, by their pages.
void make_whole(Extents& extents, double HeatClass::* member, const std::vector<bool>& peaks) {
  double sum = 0;
  double pages = 0;
  for (std::size_t at = 0; at < extents.size(); ++at) {
    sum += extents[at].*member;
    pages += peaks[at] ? extents[at].pages : 0;
  }
  for (std::size_t at = 0; at < extents.size(); ++at) {
    extents[at].*member /= std::max(sum, 1.0);
    if (peaks[at]) extents[at].*member += std::max(1 - sum, 0.0) * extents[at].pages / pages;
  }
}

}  // namespace

Extents sampled_heat(const SampledRelation& sampled, const HeatDemand& demand,
                     double buffer_pages) {
  double misses = 0;
  double write_misses = 0;
  for (const SampledClass& each : sampled.classes) {
    misses += each.pages * each.uses * each.absent;
    write_misses += each.pages * each.dirtyings * each.absent;
  }
  // Readers and VACUUM dirty pages too, so the flags give only the shape of the writes.
  const bool own_writes = sampled.shows_writes && demand.writes > 0 && write_misses > 0;
  const double write_scale = own_writes ? demand.write_misses / write_misses / demand.writes : 0;
  // This also makes up for pages that came and went between two samples.
  const double scale = demand.misses / misses;
  Extents extents;
  std::vector<bool> peaks;
  for (const SampledClass& each : sampled.classes) {
    const double uses = each.pages * std::max(each.uses * scale - demand.even_uses, 0.0);
    extents.push_back(
        {each.pages, uses / demand.uses, each.pages * each.dirtyings * write_scale, each.start});
    peaks.push_back(each.resident());
  }
  const double fewest = peak_pages(demand.pages, buffer_pages);
  double resident = 0;
  for (const SampledClass& each : sampled.classes) resident += each.resident() ? each.pages : 0;
  if (resident < fewest / 10) {
    // Uses that follow each other closely cannot miss, and a few pages stand in for them.
    const auto hottest = std::ranges::max_element(
        extents, {}, [&](const HeatClass& each) { return each.reads / (each.pages + fewest); });
    const double pages = std::min(fewest, hottest->pages / 2);
    hottest->pages -= pages;
    const HeatClass peak{.pages = pages, .start = hottest->start.value_or(0) + hottest->pages};
    peaks.insert(peaks.begin() + (hottest - extents.begin()) + 1, true);
    extents.insert(hottest + 1, peak);
  }
  make_whole(extents, &HeatClass::reads, peaks);
  if (own_writes) make_whole(extents, &HeatClass::writes, peaks);
  return extents;
}

std::vector<HeatShape> heat_shapes(const std::vector<PartitionCounts>& partitions, double pages,
                                   double buffer_pages) {
  std::vector<HeatShape> shapes = {{scanned_partitions(partitions)}};
  if (shapes[0].extents.empty()) {
    shapes[0].extents = {{.reads = 1, .start = 0}};
    for (int step = 0; step < 70 && std::pow(1.12, step) < pages; ++step) {
      shapes.push_back({slope(std::pow(1.12, step)), 0.02});
    }
  }
  const double peak = peak_pages(pages, buffer_pages);
  const std::size_t plain = shapes.size();
  for (const double share : {0.2, 0.3,   0.4,  0.5,   0.55, 0.6,  0.65, 0.7,  0.725, 0.75, 0.775,
                             0.8, 0.825, 0.85, 0.875, 0.9,  0.92, 0.94, 0.96, 0.98,  0.99, 0.997}) {
    for (std::size_t at = 0; at < plain; ++at) {
      shapes.push_back({with_peak(shapes[at].extents, peak, share), 0.05});
    }
  }
  return shapes;
}

std::vector<HeatClass> written_heat(const Extents& extents, double write_share, bool scattered) {
  if (extents.size() < 2) return {};
  Extents classes = extents;
  const bool alike = std::ranges::max(extents, {}, &HeatClass::writes).writes == 0;
  double reads = 0;
  for (HeatClass& each : classes) {
    if (alike) each.writes = each.reads;
    if (write_share < 0.98) each.reads = std::max(each.reads - write_share * each.writes, 0.0);
    reads += each.reads;
  }
  const auto rounded = [](double share) { return std::floor(share * 1e5) / 1e5; };
  for (HeatClass& each : classes) {
    const double start = std::round(std::max(each.start.value_or(0), 0.0) * 1e7) / 1e7;
    each = {.pages = std::max(significant(each.pages), 1e-12),
            .reads = rounded(each.reads / reads),
            .writes = rounded(each.writes),
            .start = scattered ? std::nullopt : std::optional(start)};
  }
  std::erase_if(classes, [](const HeatClass& each) { return each.reads + each.writes <= 0; });
  return classes;
}

}  // namespace pgwhatif::importers::snapshot
