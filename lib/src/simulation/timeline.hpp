#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/time.hpp"

namespace pgwhatif::sim {

/// Named series, sampled together. A row covers a second, or more once a run is over a day long.
class Timeline {
 public:
  using Probe = std::function<double()>;

  explicit Timeline(Time origin) : origin_(origin), last_sample_(origin) {}

  /// A column of the probe's value, or of its growth a second. Merged rows keep the highest value.
  void add_level(const std::string& name, Probe probe);
  void add_rate(const std::string& name, Probe probe);

  [[nodiscard]] Time next_sample() const { return last_sample_ + interval_; }
  void sample(Time now);
  [[nodiscard]] std::map<std::string, std::vector<double>> columns() const;

 private:
  struct Series {
    std::string name;
    Probe probe;
    bool rate = false;
    double previous = 0;
    std::vector<double> values{};
  };

  void halve_resolution();

  Time origin_;
  Time last_sample_;
  Duration interval_ = 1s;
  std::vector<double> times_;
  std::vector<Series> series_;
};

}  // namespace pgwhatif::sim
