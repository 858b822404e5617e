#include "scenario/latency.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"

namespace pgwhatif::schema {
namespace {

Duration scaled(Duration time, double factor) {
  return std::chrono::round<Duration>(time * factor);
}

LatencyPercentile parse_percentile(const Node& node) {
  if (!node.name.starts_with('p') || node.kind != Node::Kind::value) {
    throw InputError(quote(node.name) + " is not a percentile; write p50, p99 or p99_9");
  }
  std::string percent = node.name.substr(1);
  std::ranges::replace(percent, '_', '.');
  return {parse_number(percent), parse_duration(node.text)};
}

}  // namespace

LatencyDistribution parse_latency(const Node& node) {
  const Node expanded = expand_inline(node);
  if (expanded.kind == Node::Kind::value) return {.median = parse_duration(expanded.text)};
  if (expanded.kind == Node::Kind::list || expanded.children.empty()) {
    throw InputError("must be a duration or a table of percentiles");
  }
  LatencyDistribution latency;
  for (const Node& child : expanded.children) {
    latency.percentiles.push_back(parse_percentile(child));
  }
  std::ranges::sort(latency.percentiles, {}, &LatencyPercentile::percent);
  check_percentiles(latency);
  latency.median = median_of(latency);
  return latency;
}

void check_percentiles(const LatencyDistribution& latency) {
  if (latency.percentiles.size() == 1) throw InputError("needs at least two percentiles");
  LatencyPercentile previous{.percent = -1};
  for (const LatencyPercentile& point : latency.percentiles) {
    const bool in_range = point.percent >= 0 && point.percent <= 100 &&
                          point.latency > Duration::zero() &&
                          point.latency <= std::chrono::hours(1);
    if (!in_range) {
      throw InputError(
          fmt::format("p{} must be from p0 to p100, above zero and under an hour", point.percent));
    }
    if (point.percent <= previous.percent || point.latency < previous.latency) {
      throw InputError(fmt::format("p{} must not be below p{}", point.percent, previous.percent));
    }
    previous = point;
  }
}

std::string format_latency(const LatencyDistribution& latency) {
  if (latency.percentiles.empty()) return format_exact(latency.median);
  std::vector<std::string> points;
  for (const LatencyPercentile& point : latency.percentiles) {
    std::string name = fmt::format("p{}", point.percent);
    std::ranges::replace(name, '.', '_');
    points.push_back(name + " = " + toml_string(format_exact(point.latency)));
  }
  return "{ " + join(points, ", ") + " }";
}

Duration median_of(const LatencyDistribution& latency) {
  const std::vector<LatencyPercentile>& points = latency.percentiles;
  if (points.empty()) return latency.median;
  const auto above = std::ranges::lower_bound(points, 50.0, {}, &LatencyPercentile::percent);
  if (above == points.begin()) return above->latency;
  const LatencyPercentile& below = *std::prev(above);
  if (above == points.end()) return below.latency;
  return below.latency + scaled(above->latency - below.latency,
                                (50 - below.percent) / (above->percent - below.percent));
}

void move_median(LatencyDistribution& latency, Duration median) {
  const auto old_median = static_cast<double>(median_of(latency).count());
  if (median == Duration::zero() || old_median == 0) latency.percentiles.clear();
  for (LatencyPercentile& point : latency.percentiles) {
    const double factor = static_cast<double>(median.count()) / old_median;
    point.latency = std::max(Duration(1), scaled(point.latency, factor));
  }
  latency.median = median;
}

}  // namespace pgwhatif::schema
