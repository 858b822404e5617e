#include "simulation/timeline.hpp"

#include <cmath>
#include <utility>

namespace pgwhatif::sim {
namespace {
constexpr std::size_t kMaxRows = 100'000;
}

void Timeline::add_level(const std::string& name, Probe probe) {
  series_.push_back({name, std::move(probe)});
}

void Timeline::add_rate(const std::string& name, Probe probe) {
  const double start = probe();
  series_.push_back({name, std::move(probe), true, start});
}

void Timeline::sample(Time now) {
  const double seconds = to_seconds(now - std::exchange(last_sample_, now));
  if (seconds <= 0) return;
  times_.push_back(std::chrono::duration<double>(now - origin_).count());
  for (Series& series : series_) {
    const double value = series.probe();
    series.values.push_back(series.rate ? (value - std::exchange(series.previous, value)) / seconds
                                        : value);
  }
  if (times_.size() == kMaxRows) halve_resolution();
}

void Timeline::halve_resolution() {
  interval_ *= 2;
  for (std::size_t row = 0; row < kMaxRows / 2; ++row) {
    times_[row] = times_[2 * row + 1];
    for (Series& series : series_) {
      const double first = series.values[2 * row];
      const double second = series.values[2 * row + 1];
      series.values[row] = series.rate ? (first + second) / 2 : std::fmax(first, second);
    }
  }
  times_.resize(kMaxRows / 2);
  for (Series& series : series_) series.values.resize(kMaxRows / 2);
}

std::map<std::string, std::vector<double>> Timeline::columns() const {
  std::map<std::string, std::vector<double>> columns{{"time_s", times_}};
  for (const Series& series : series_) columns[series.name] = series.values;
  return columns;
}

}  // namespace pgwhatif::sim
