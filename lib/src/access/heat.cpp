#include "access/heat.hpp"

#include <algorithm>
#include <boost/integer/mod_inverse.hpp>
#include <numbers>
#include <numeric>

namespace pgwhatif::sim {

Heat::Heat(const std::vector<HeatClass>& classes, bool writes, std::int64_t pages)
    : pages_(std::max<std::int64_t>(pages, 1)) {
  const auto whole = static_cast<double>(pages_);
  std::int64_t ranks = 0;
  for (const HeatClass& each : classes) {
    const auto size = std::clamp<std::int64_t>(nearest(each.pages * whole), 1, pages_);
    const std::int64_t first = each.start ? nearest(*each.start * whole) : ranks;
    if (!each.start) ranks += size;
    if (const double share = writes ? each.writes : each.reads; share > 0) {
      classes_.push_back({share, std::min(first, pages_ - size), size, !each.start});
    }
  }
  if (pages_ < 3) return;
  // Steps of the golden ratio keep the pages of any run of ranks far apart.
  to_page_ = static_cast<std::int64_t>(whole / std::numbers::phi);
  while (std::gcd(to_page_, pages_) != 1) ++to_page_;
  to_rank_ = boost::integer::mod_inverse(to_page_, pages_);
}

double Heat::draw(Random& random) const {
  double left = random.uniform();
  for (const Class& each : classes_) {
    left -= each.share;
    if (left >= 0) continue;
    const std::int64_t rank = each.first + random.below(each.pages);
    const std::int64_t page = each.scattered ? times(rank, to_page_) : rank;
    return (static_cast<double>(page) + random.uniform()) / static_cast<double>(pages_);
  }
  return random.uniform();
}

Bands Heat::bands() const {
  const auto whole = static_cast<double>(pages_);
  Bands bands;
  double rest = 1;
  for (const Class& each : classes_) {
    bands.push_back({each.first / whole, (each.first + each.pages) / whole, each.share});
    rest -= each.share;
  }
  if (rest > 0) bands.push_back({.share = rest});
  return bands;
}

double Heat::popularity(double place) const {
  const auto page = static_cast<std::int64_t>(place * static_cast<double>(pages_));
  double sum = 1;
  for (const Class& each : classes_) {
    const std::int64_t rank = each.scattered ? times(page, to_rank_) : page;
    const bool within = rank >= each.first && rank < each.first + each.pages;
    sum += each.share * ((within ? static_cast<double>(pages_) / each.pages : 0) - 1);
  }
  return std::max(0.0, sum);
}

}  // namespace pgwhatif::sim
