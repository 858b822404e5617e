#include "simulation/run_once.hpp"

#include "results/diagnosis.hpp"
#include "scenario/resolve.hpp"
#include "simulation/collect.hpp"
#include "simulation/memory.hpp"
#include "simulation/run.hpp"

namespace pgwhatif::sim {

Result run_once(const Scenario& scenario, const RunControl& control, const Purpose& purpose) {
  const Scenario resolved = first_primary_of(resolve(scenario));
  check_memory(scenario);
  Run run(resolved, control);
  run.prepare();
  if (scenario.workload.sustained != Sustained::off && scenario.measure == Measure::transactions)
    run.settling.emplace(run.host, scenario.workload.duration, purpose.tail_must_settle);
  run.measure(share_before_loss(scenario));

  Result result{.scenario = scenario};
  if (run.settling) result.sustained = run.settling->result();
  collect_load(run, result);
  collect_maintenance(run, result);
  result.bottleneck = find_bottleneck(collect_limits(run, result), scenario.measure);
  if (purpose.enlarge) purpose.enlarge(result);
  collect_warnings(run, result);
  result.symptoms = find_symptoms(result, resolved.workload);
  if (run.topology) collect_replication(run, result);
  return result;
}

}  // namespace pgwhatif::sim
