// The estimate through days or months: steady states, joined by what accumulates between them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "pgwhatif/estimate.hpp"
#include "results/notices.hpp"

namespace pgwhatif::estimation {

inline constexpr double kMonthSeconds = 365.25 / 12 * 86'400;

struct Course {
  OutlookResult summary{};
  std::map<std::string, std::vector<double>> timeline{};
  /// The data, rates and limits in force at `summary.worst_s`, held steady.
  Scenario worst{};
  /// When each device was first held to a baseline, its own or the instance's.
  std::map<std::string, double> burst_ends_s{};
  Notices notices{};
};

/// How far the estimate looks ahead, if it does. Throws InputError.
std::optional<Duration> horizon_of(const Scenario& scenario, const Outlook& outlook);

/// Throws Cancelled.
Course follow(const Scenario& resolved, const Outlook& outlook, Duration horizon,
              const RunControl& control);

}  // namespace pgwhatif::estimation
