#include <algorithm>
#include <cmath>

#include "core/time.hpp"
#include "importers/captured/readings.hpp"
#include "importers/draft.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kMostPeriods = 48;
constexpr double kShortestPeriod = 30;  // Shorter ones show stalls, and not the load.
constexpr std::size_t kFewestPeriods = 4;
constexpr double kNotablePeak = 1.2;

}  // namespace

std::vector<RatePoint> load_curve(const CaptureRecords& capture) {
  const double period_s = std::max(capture.seconds() / kMostPeriods, kShortestPeriod);
  std::vector<RatePoint> curve;
  JsonNode from = capture.first;
  double peak = 0;
  for (const JsonNode& to : capture.counters) {
    const double seconds = to["time"].number() - from["time"].number();
    if (seconds < 0.98 * period_s) continue;
    const double rate = (transactions_so_far(to) - transactions_so_far(from)) / seconds;
    const double middle = to["time"].number() - seconds / 2 - capture.first["time"].number();
    curve.push_back({from_seconds(std::round(std::min(middle, 1e8))),
                     significant(std::clamp(rate, 0.0, 1e8), 3)});
    peak = std::max(peak, rate);
    from = to;
  }
  const double mean =
      (transactions_so_far(capture.last) - transactions_so_far(capture.first)) / capture.seconds();
  const bool notable = peak > kNotablePeak * mean + 4 * std::sqrt(mean / period_s);
  return curve.size() >= kFewestPeriods && notable ? curve : std::vector<RatePoint>();
}

}  // namespace pgwhatif::importers
