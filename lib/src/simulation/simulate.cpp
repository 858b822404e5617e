#include "pgwhatif/simulate.hpp"

#include "results/diagnosis.hpp"
#include "scenario/resolve.hpp"
#include "simulation/collect.hpp"
#include "simulation/memory.hpp"
#include "simulation/run.hpp"

namespace pgwhatif {

Result simulate(const Scenario& scenario, const RunControl& control) {
  const Scenario resolved = sim::first_primary_of(resolve(scenario));
  check_memory(scenario);
  sim::Run run(resolved, control);
  run.prepare();
  run.measure(sim::share_before_loss(scenario));

  Result result{.scenario = scenario};
  sim::collect_load(run, result);
  sim::collect_maintenance(run, result);
  sim::collect_warnings(run, result);
  result.bottleneck = find_bottleneck(sim::collect_limits(run, result), scenario.measure);
  result.symptoms = find_symptoms(result, resolved.workload);
  if (run.topology) sim::collect_replication(run, result);
  return result;
}

}  // namespace pgwhatif
