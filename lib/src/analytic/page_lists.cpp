#include "analytic/page_lists.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "analytic/cache.hpp"
#include "core/reclaim_rules.hpp"

namespace pgwhatif::analytic {
namespace {

double chance_of_any(double expected) { return -std::expm1(-expected); }

/// Thousands of classes become a few dozen.
std::vector<CachedPages> merge_alike(std::span<const CachedPages> classes) {
  std::map<std::pair<long, long>, CachedPages> sums;
  for (const CachedPages& each : classes) {
    const std::pair key{std::lround(3 * std::log2(each.rate)),
                        std::lround(std::log2(each.stay_s + 1e-9))};
    CachedPages& sum = sums.try_emplace(key, CachedPages{.pages = 0}).first->second;
    sum = {sum.pages + each.pages, sum.rate + each.pages * each.rate,
           sum.stay_s + each.pages * each.stay_s, sum.dirty_share + each.pages * each.dirty_share,
           sum.prefetches + each.pages * each.prefetches};
  }
  std::vector<CachedPages> merged;
  merged.reserve(sums.size());
  for (const auto& [key, sum] : sums) {
    merged.push_back({sum.pages, sum.rate / sum.pages, sum.stay_s / sum.pages,
                      sum.dirty_share / sum.pages, sum.prefetches / sum.pages});
  }
  return merged;
}

}  // namespace

// A page's life runs from one read off the device to the next.
ListState list_state(const CachedPages& page, const ListTimes& times) {
  const double asked = 1 / (page.stay_s + 1 / page.rate);
  const double hidden_s = std::min(page.stay_s, times.inactive_s);
  const double outstayed_s = page.stay_s - hidden_s;
  const double exposed_s =
      outstayed_s > 0 ? page.dirty_share * times.inactive_s : times.inactive_s - hidden_s;
  const double read_again = chance_of_any(page.rate * exposed_s);
  const double refaults = chance_of_any(page.rate * std::max(times.refault_s - outstayed_s, 0.0));
  const double activated = refaults + (1 - refaults) * read_again;

  // Once it has been demoted, one more read brings it back if it was read while active, else two.
  const double referenced = chance_of_any(asked * times.active_s);
  const double expected = asked * times.inactive_s;
  const double none = std::exp(-expected);
  const double lost = none * (1 + (1 - referenced) * expected);
  const double demoted_s = (1 - none + (1 - referenced) * (1 - none * (1 + expected))) / asked;
  const double turns = activated / std::max(lost, 1e-30);

  const double inactive_s =
      (1 - refaults) * (hidden_s + read_again / page.rate) + turns * demoted_s;
  const double active_s = turns * times.active_s;
  const double absent_s = 1 / (page.rate + page.prefetches);
  const double life_s = inactive_s + active_s + absent_s + (1 - activated) * outstayed_s;
  return {inactive_s / life_s, active_s / life_s, 1 / life_s,
          std::min(asked, page.rate * absent_s / life_s), turns / life_s};
}

ListTimes list_times(std::span<const CachedPages> classes, const Caches& caches, double growth) {
  const std::vector<CachedPages> merged = merge_alike(classes);
  double active_turns = 1 / sim::kPassesThatSeeRefaults;
  double refault_turns = 1;
  const auto times_at = [&](double inactive_s) {
    return ListTimes{inactive_s, active_turns * inactive_s, refault_turns * inactive_s};
  };
  const auto totals_at = [&](double inactive_s) {
    ListState sum{.inactive = growth * inactive_s +
                              std::min(caches.streamed * inactive_s, caches.most_streamed)};
    sum.entries = sum.inactive / inactive_s;
    for (const CachedPages& each : merged) {
      const ListState state = list_state(each, times_at(inactive_s));
      sum = {sum.inactive + each.pages * state.inactive, sum.active + each.pages * state.active,
             sum.entries + each.pages * state.entries, 0,
             sum.activations + each.pages * state.activations};
    }
    return sum;
  };
  constexpr int kRounds = 8;
  for (int round = 1;; ++round) {
    const double inactive_s = lifetime_for(
        caches.page_cache,
        [&](double time) {
          const ListState sum = totals_at(time);
          return sum.inactive + sum.active;
        },
        1e-3);
    const ListState sum = totals_at(inactive_s);
    if (round == kRounds || !(sum.entries > 0) || !(sum.active > 0)) return times_at(inactive_s);
    // Reclaim ages the active list at least seldom, and at every pass once that list is too long.
    const double every_pass = std::min(sum.inactive / sum.entries / inactive_s, 1e6);
    const double ratio = sim::active_list_ratio(static_cast<std::int64_t>(caches.page_cache));
    const double wanted = std::clamp(active_turns * ratio * sum.inactive / sum.active, every_pass,
                                     every_pass / sim::kPassesThatSeeRefaults);
    active_turns = std::sqrt(active_turns * wanted);
    refault_turns =
        std::sqrt(refault_turns * sum.active / (sum.entries + sum.activations) / inactive_s);
  }
}

}  // namespace pgwhatif::analytic
