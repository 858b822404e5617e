#include "core/time.hpp"
#include "pgwhatif/plan.hpp"
#include "studies/planning/judge.hpp"

namespace pgwhatif {

using namespace planning;

MaxRate max_rate(const Scenario& scenario, Duration p99, const StudyControl& control) {
  // Each round tries two rates and keeps a third of the range, so four leave 1/81 of the capacity.
  constexpr int kNarrowings = 4;
  check(scenario, {.tps = 1, .p99 = p99});
  Judge judge(control, 2 + 2 * kNarrowings);
  MaxRate found{.target_p99_ms = to_milliseconds(p99),
                .at_rate = judge.assess({scenario}, {}).front().assessment};
  found.at_rate.name = scenario.name;

  double step = found.at_rate.capacity_tps;
  for (int round = 0; round < kNarrowings && step > 0; ++round) {
    step /= 3;
    for (const Result& result : judge.sustain(
             {at_rate(scenario, found.rate + step), at_rate(scenario, found.rate + 2 * step)})) {
      const bool holds = result.latency_ms.p99 <= found.target_p99_ms && keeps_pace(result);
      if (holds || found.rate == 0) found.at_rate.p99_ms = result.latency_ms.p99;
      if (!holds) break;
      found.rate = result.scenario.workload.rate;
    }
  }
  add_notices(found, judge.notices());
  return found;
}

}  // namespace pgwhatif
