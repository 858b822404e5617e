// Samples of pg_stat_activity, counted by what each process was doing.
#pragma once

#include <array>
#include <map>
#include <string>

#include "capture/connection.hpp"
#include "capture/json.hpp"

namespace pgwhatif::recording {

class WaitSamples {
 public:
  /// The rows of Server::activity().
  void add(const Rows& processes);
  [[nodiscard]] bool empty() const { return samples_ == 0; }
  /// The members of a `waits` record.
  [[nodiscard]] Json summary(double seconds) const;

 private:
  using Activity = std::array<std::string, 6>;

  int samples_ = 0;
  std::map<Activity, int> counts_;
};

}  // namespace pgwhatif::recording
