#include "simulation/run_once.hpp"

#include "results/diagnosis.hpp"
#include "scenario/resolve.hpp"
#include "simulation/collect.hpp"
#include "simulation/memory.hpp"
#include "simulation/run.hpp"

namespace pgwhatif::sim {

Result run_once(const Scenario& scenario, const RunControl& control) {
  const Scenario resolved = first_primary_of(resolve(scenario));
  check_memory(scenario);
  Run run(resolved, control);
  run.prepare();
  run.measure(share_before_loss(scenario));

  Result result{.scenario = scenario};
  if (run.settling) result.sustained = run.settling->result();
  collect_load(run, result);
  collect_maintenance(run, result);
  collect_warnings(run, result);
  result.bottleneck = find_bottleneck(collect_limits(run, result), scenario.measure);
  result.symptoms = find_symptoms(result, resolved.workload);
  if (run.topology) collect_replication(run, result);
  return result;
}

}  // namespace pgwhatif::sim
