#include "analytic/two_caches.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "analytic/cache.hpp"
#include "analytic/clock_sweep.hpp"

namespace pgwhatif::analytic {
namespace {

constexpr double kPagesPerScanRequest = 16;  // Linux's default readahead.

/// The page cache sees a page only when it is missing from the buffers, so never during a stay.
struct BufferMisses {
  double pages = 0;
  double rate = 0;  ///< Of one page's uses.
  double stay_s = 0;
  double requests_per_page = 1;
};

struct CacheState {
  double pages = 0;
  double reads = 0;
  double fall = 0;  ///< Of the reads, for a further second of lifetime,
  double rise = 0;  ///< and of the pages.
};

double absence(const PageClass& each, double turn_s) {
  return each.scanned ? 1 : absent_from_clock(each.uses * turn_s / each.pages, each.pins);
}

CacheState state_at(const std::vector<BufferMisses>& all, double lifetime_s) {
  CacheState sum;
  for (const BufferMisses& each : all) {
    const double misses = each.pages / (each.stay_s + 1 / each.rate);
    const double evicted = std::exp(-each.rate * std::max(lifetime_s - each.stay_s, 0.0));
    sum.pages += misses * (std::min(each.stay_s, lifetime_s) + (1 - evicted) / each.rate);
    sum.rise += misses * evicted;
    sum.reads += misses * evicted * each.requests_per_page;
    sum.fall += misses * evicted * each.requests_per_page * each.rate;
  }
  return sum;
}

}  // namespace

DeviceReads device_reads(std::span<const PageClass> classes, const Caches& caches,
                         double watched_s) {
  const double turn_s = lifetime_for(caches.buffers, [&](double turn) {
    double pages = 0;
    for (const PageClass& each : classes) pages += each.pages * (1 - absence(each, turn));
    return pages;
  });
  std::vector<BufferMisses> misses;
  double all_pages = 0;
  for (const PageClass& each : classes) {
    const double absent = absence(each, turn_s);
    if (absent == 0 || each.uses <= 0) continue;
    const double rate = each.uses / each.pages;
    misses.push_back(
        {each.pages, rate, (1 / absent - 1) / rate, each.scanned ? 1 / kPagesPerScanRequest : 1});
    all_pages += each.pages;
  }
  const double lifetime_s = lifetime_for(caches.page_cache, [&](double lifetime) {
    return state_at(misses, lifetime).pages +
           std::min(caches.streamed * lifetime, caches.most_streamed);
  });
  const CacheState then = state_at(misses, lifetime_s);
  const CacheState known = state_at(misses, watched_s);
  DeviceReads reads{then.reads, then.reads, then.reads, lifetime_s};
  if (lifetime_s <= watched_s || known.rise <= 0) return reads;
  // Reads are convex in the pages cached, so they lie between the tangent at the last point that is
  // known and the line from there to where all pages fit.
  const double further = then.pages - known.pages;
  reads.low = std::clamp(known.reads - further * known.fall / known.rise, 0.0, then.reads);
  reads.high =
      std::max(known.reads * (1 - further / std::max(all_pages - known.pages, 1.0)), then.reads);
  return reads;
}

}  // namespace pgwhatif::analytic
