#include "capture/waits.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace pgwhatif::recording {
namespace {

constexpr std::size_t kMostRowsByStatement = 40;
constexpr std::array kWaitColumns{"backend_type",    "this_database", "state",
                                  "wait_event_type", "wait_event",    "queryid"};

}  // namespace

void WaitSamples::add(const Rows& processes) {
  ++samples_;
  for (int row = 0; row < processes.size(); ++row) {
    Activity activity;
    for (std::size_t column = 0; column < activity.size(); ++column) {
      activity[column] = processes.text(row, static_cast<int>(column));
    }
    ++counts_[activity];
  }
}

Json WaitSamples::summary(double seconds) const {
  std::vector<std::pair<Activity, int>> largest(counts_.begin(), counts_.end());
  std::ranges::sort(largest, std::greater(), &std::pair<Activity, int>::second);
  std::map<Activity, int> merged;
  for (std::size_t rank = 0; rank < largest.size(); ++rank) {
    auto& [activity, count] = largest[rank];
    if (rank >= kMostRowsByStatement) activity.back().clear();
    merged[activity] += count;
  }
  Json rows = Json::array();
  for (const auto& [activity, count] : merged) {
    Json row{{"count", count}};
    for (std::size_t column = 0; column < activity.size(); ++column) {
      if (!activity[column].empty()) row[kWaitColumns[column]] = activity[column];
    }
    row["this_database"] = text_of(row, "this_database") == "t";
    rows.push_back(std::move(row));
  }
  return {{"seconds", std::round(seconds * 1000) / 1000},
          {"samples", samples_},
          {"rows", std::move(rows)}};
}

}  // namespace pgwhatif::recording
