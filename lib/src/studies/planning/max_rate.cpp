#include <algorithm>
#include <vector>

#include "core/time.hpp"
#include "pgwhatif/plan.hpp"
#include "studies/planning/threshold.hpp"

namespace pgwhatif {

using namespace planning;

MaxRate max_rate(const Scenario& scenario, Duration p99, const StudyControl& control) {
  constexpr int kStepsToCapacity = 81;
  check(scenario, {.tps = 1, .p99 = p99});
  Judge judge(control, 8);
  Verdict shown = judge.assess(std::vector{Case{scenario}});
  const double step_tps = shown.assessment.capacity_tps / kStepsToCapacity;
  MaxRate found{.target_p99_ms = to_milliseconds(p99)};
  if (step_tps > 0) {
    const auto case_at = [&](int step) {
      return Case{scenario, {.tps = (step + 1) * step_tps, .p99 = p99}, true};
    };
    const Threshold threshold = find_threshold(kStepsToCapacity - 1, case_at, judge);
    found.rate = threshold.first_miss * step_tps;
    const Verdict& nearest = threshold.verdicts.at(std::max(threshold.first_miss - 1, 0));
    shown.assessment.p99_ms = nearest.assessment.p99_ms;
    shown.notices = nearest.notices;
  }
  found.at_rate = shown.assessment;
  found.at_rate.name = scenario.name;
  add_notices(found, shown.notices);
  return found;
}

}  // namespace pgwhatif
