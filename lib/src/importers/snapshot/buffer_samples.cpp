// Each page enters the buffers at its own rate while it is absent, and leaves at another. Extents
// that differ are kept apart, and the pages of each are fitted as a mixture of a few kinds.
#include "importers/snapshot/buffer_samples.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pgwhatif::importers::snapshot {
namespace {

constexpr double kFewestEvents = 60;  // Fewer give a rate to no better than an eighth.
constexpr std::size_t kMostExtentsKept = 16;
constexpr std::size_t kMostExtentsCompared = 256;
// Gains in log-likelihood that chance seldom gives.
constexpr double kGainOfAnExtent = 6;
constexpr double kGainOfAKind = 4;

/// Sums over sampled pages that behaved alike.
struct Alike {
  double pages = 0;
  double entries = 0;
  double absent_s = 0;
  double present_s = 0;
  double dirtyings = 0;
  double clean_s = 0;

  void add(const Alike& other, double weight = 1) {
    for (const auto member : {&Alike::pages, &Alike::entries, &Alike::absent_s, &Alike::present_s,
                              &Alike::dirtyings, &Alike::clean_s}) {
      this->*member += weight * other.*member;
    }
  }
};

struct SampledExtent {
  double pages = 0;  ///< All of them, sampled or not.
  std::vector<Alike> groups{};
  Alike sum{};
  double squared_entries = 0;

  void add(const Alike& group) {
    if (group.pages < 1e-9) return;
    groups.push_back(group);
    sum.add(group);
    squared_entries += group.entries * group.entries / group.pages;
  }
  void absorb(const SampledExtent& next) {
    pages += next.pages;
    for (const Alike& group : next.groups) add(group);
  }
  /// The variance of a page's entries against that of equally popular pages.
  [[nodiscard]] double dispersion() const {
    return sum.entries > 0 ? std::max(squared_entries / sum.entries - sum.entries / sum.pages, 1.0)
                           : 1;
  }
};
using SampledExtents = std::vector<SampledExtent>;

/// A page that was added entered once without being wanted, so `added` of the `pages` are left out.
SampledExtent read_extent(const JsonNode& classes, double pages, double added, double share,
                          double seconds) {
  std::vector<Alike> groups;
  double seen = 0;
  double written = 0;
  for (const JsonNode& sums : classes.items()) {
    const auto at = [&](std::size_t place) {
      return std::clamp(sums.item(place).number(), 0., 1e15);
    };
    const double absent_s = std::min(at(2), at(0) * seconds);
    groups.push_back({at(0), at(1), absent_s, at(0) * seconds - absent_s, at(3), at(4)});
    seen += at(0);
    if (at(1) > 0 && at(3) > 0) written += at(0);
  }
  SampledExtent extent{.pages = pages - added};
  const double old_share = 1 - std::min(added * share / std::max(written, 1e-9), 1.0);
  for (const Alike& group : groups) {
    Alike old;
    old.add(group, group.entries > 0 && group.dirtyings > 0 ? old_share : 1);
    extent.add(old);
  }
  const double unseen = std::max(pages * share - seen, 0.0);
  extent.add({.pages = unseen, .absent_s = unseen * seconds, .clean_s = unseen * seconds});
  return extent;
}

double poisson_fit(double events, double exposure) {
  return events > 0 ? events * std::log(events / (exposure + 1e-9)) : 0;
}

/// The log-likelihood that is lost by giving both one rate of entries and one presence.
double loss_of_merging(const SampledExtent& left, const SampledExtent& right, double seconds) {
  Alike both = left.sum;
  both.add(right.sum);
  const auto loss = [&](const auto& fit) { return fit(left.sum) + fit(right.sum) - fit(both); };
  return loss([](const Alike& sum) { return poisson_fit(sum.entries, sum.absent_s); }) /
             std::max(left.dispersion(), right.dispersion()) +
         loss([&](const Alike& sum) { return poisson_fit(sum.present_s / seconds, sum.pages); });
}

void merge_alike(SampledExtents& extents, double seconds) {
  while (extents.size() > kMostExtentsCompared) {
    // The newest partitions are the likeliest to differ.
    SampledExtents fewer;
    for (std::size_t at = 0; at < extents.size(); ++at) {
      if (at % 2 == 1 && at + kMostExtentsCompared / 4 < extents.size()) {
        fewer.back().absorb(extents[at]);
      } else {
        fewer.push_back(std::move(extents[at]));
      }
    }
    extents = std::move(fewer);
  }
  while (extents.size() > 1) {
    std::pair<double, std::ptrdiff_t> least{HUGE_VAL, 1};
    for (std::ptrdiff_t at = 1; at < std::ssize(extents); ++at) {
      least = std::min(least, {loss_of_merging(extents[at - 1], extents[at], seconds), at});
    }
    if (least.first > kGainOfAnExtent && extents.size() <= kMostExtentsKept) return;
    extents[least.second - 1].absorb(extents[least.second]);
    extents.erase(extents.begin() + least.second);
  }
}

struct PageKind {
  double entering = 0;  ///< In a second.
  double leaving = 0;
  double weight = 1;
  Alike members{};
};
using Mixture = std::vector<PageKind>;

/// Of one page. One that was there at first and never entered left at most once.
double exits_of(const Alike& group) {
  const bool partly = group.absent_s > 0 && group.present_s > 0;
  return group.entries > 0 ? group.entries / group.pages : partly ? 1 : 0;
}

double log_likelihood(const Alike& group, const PageKind& kind) {
  const double presence = kind.entering / (kind.entering + kind.leaving);
  const double at_first = group.entries > 0 ? group.present_s / (group.present_s + group.absent_s)
                          : group.present_s > 0 ? 1
                                                : 0;
  return std::log(kind.weight * std::lerp(1 - presence, presence, at_first) + 1e-300) +
         exits_of(group) * std::log(kind.leaving) +
         (group.entries * std::log(kind.entering) - kind.entering * group.absent_s -
          kind.leaving * group.present_s) /
             group.pages;
}

/// One step of expectation-maximisation. Returns the log-likelihood before it.
double improve(Mixture& kinds, const SampledExtent& extent) {
  std::vector<double> exits(kinds.size());
  std::vector<double> chances(kinds.size());
  for (PageKind& kind : kinds) kind.members = {};
  double total = 0;
  for (const Alike& group : extent.groups) {
    std::ranges::transform(kinds, chances.begin(),
                           [&](const PageKind& kind) { return log_likelihood(group, kind); });
    const double best = std::ranges::max(chances);
    for (double& chance : chances) chance = std::exp(chance - best);
    const double sum = std::accumulate(chances.begin(), chances.end(), 0.0);
    total += group.pages * (best + std::log(sum));
    for (std::size_t at = 0; at < kinds.size(); ++at) {
      kinds[at].members.add(group, chances[at] / sum);
      exits[at] += chances[at] / sum * group.pages * exits_of(group);
    }
  }
  for (std::size_t at = 0; at < kinds.size(); ++at) {
    // Half an event keeps a rate above zero.
    const Alike& members = kinds[at].members;
    kinds[at].entering = (members.entries + 0.5) / (members.absent_s + 1);
    kinds[at].leaving = (exits[at] + 0.5) / (members.present_s + 1);
    kinds[at].weight = members.pages / extent.sum.pages;
  }
  return total;
}

Mixture best_mixture(const SampledExtent& extent, double seconds) {
  Mixture best{{1, 1}};
  improve(best, extent);
  double best_score = improve(best, extent) - kGainOfAKind;
  const PageKind mean = best[0];
  const auto times = [&](double factor) { return PageKind{mean.entering * factor, mean.leaving}; };
  const PageKind resident{1, 0.1 / seconds, 0.1};
  for (Mixture kinds : {Mixture{times(0.3), times(3)}, Mixture{times(1), resident},
                        Mixture{times(0.3), times(3), resident},
                        Mixture{times(0.1), times(1), times(8), resident}}) {
    for (int step = 0; step < 150; ++step) improve(kinds, extent);
    const double score = improve(kinds, extent) - kGainOfAKind * static_cast<double>(kinds.size());
    if (score <= best_score) continue;
    best_score = score;
    best = std::move(kinds);
  }
  std::ranges::sort(best, {}, &PageKind::entering);
  return best;
}

}  // namespace

BufferSamples::BufferSamples(const JsonNode& heat)
    : share_(std::clamp(heat["share"].number(), 0.0, 1.0)),
      seconds_(std::clamp(heat["seconds"].number(), 0.0, 1e9)) {
  for (const JsonNode& relation : heat["relations"].items()) {
    relations_[relation["relid"].text()] = relation;
  }
}

SampledRelation BufferSamples::of(const Blocks& relation) const {
  if (seconds_ < 1 || share_ == 0) return {};
  SampledExtents extents;
  Alike all;
  double all_pages = 0;
  for (const Blocks::File& file : relation.files) {
    const auto found = relations_.find(file.id);
    const JsonNode sampled = found == relations_.end() ? JsonNode() : found->second;
    const std::size_t count = std::max<std::size_t>(sampled["extents"].items().size(), 1);
    const double length = std::clamp(sampled["extent_pages"].number(file.pages), 1.0, 1e15);
    for (std::size_t at = 0; at < count; ++at) {
      const double first = static_cast<double>(at) * length;
      const double pages = std::min(length, file.pages - first);
      const double added = std::max(first + pages - (file.pages - file.added_pages), 0.0);
      if (pages - added < 1) break;
      SampledExtent extent =
          read_extent(sampled["extents"].item(at), pages, added, share_, seconds_);
      if (extent.groups.empty()) continue;
      all.add(extent.sum);
      all_pages += extent.pages;
      extents.push_back(std::move(extent));
    }
  }
  if (all.entries < kFewestEvents) return {};
  merge_alike(extents, seconds_);
  SampledRelation found{.scattered = extents.size() == 1 && relation.files.size() == 1,
                        .shows_writes = all.dirtyings >= kFewestEvents};
  double start = 0;
  for (const SampledExtent& extent : extents) {
    for (const PageKind& kind : best_mixture(extent, seconds_)) {
      const Alike& members = kind.members;
      if (members.pages < 0.01) continue;
      found.classes.push_back({.start = start,
                               .pages = kind.weight * extent.pages / all_pages,
                               .uses = kind.entering,
                               .dirtyings = members.dirtyings / (members.clean_s + 1),
                               .absent = members.absent_s / (members.pages * seconds_)});
      start += found.classes.back().pages;
    }
  }
  return found;
}

}  // namespace pgwhatif::importers::snapshot
