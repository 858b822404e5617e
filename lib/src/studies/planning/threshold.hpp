// The first of a series of ever harder cases to miss its targets.
#pragma once

#include <functional>
#include <map>

#include "studies/planning/judge.hpp"

namespace pgwhatif::planning {

struct Threshold {
  int first_miss = 0;  ///< The length of the series if none misses.
  std::map<int, Verdict> verdicts{};
};

/// The estimate finds where to begin. Runs then step away from there, and close in.
Threshold find_threshold(int length, const std::function<Case(int)>& case_at, Judge& judge);

}  // namespace pgwhatif::planning
