// A sustained run is planned by the estimate, and made in miniature where that keeps its answer.
#include "pgwhatif/simulate.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/scope.hpp"
#include "estimate/steady_estimate.hpp"
#include "estimate/sustained_start.hpp"
#include "results/notices.hpp"
#include "scenario/resolve.hpp"
#include "simulation/run_once.hpp"
#include "simulation/settling.hpp"
#include "simulation/topology.hpp"
#include "studies/planning/judge.hpp"
#include "studies/planning/miniature.hpp"

namespace pgwhatif {
namespace {

void check_sustainable(const Scenario& scenario) {
  if (scenario.measure != Measure::transactions)
    throw InputError(
        "workload.sustained: it is for measure = \"transactions\", as a job has an end");
  if (!scenario.replication.failures.empty())
    throw InputError("workload.sustained: a run with replication.failures has no steady state");
}

void hold_peak_rate(auto& clients) {
  for (const RatePoint& point : clients.rate_changes)
    clients.rate = std::max(clients.rate, point.rate);
  clients.rate_changes.clear();
}

/// The least that leaves about a second's work, with periods that are still long.
int factor_for(const Scenario& steady, const Result& estimated) {
  if (steady.workload.sustained == Sustained::full_size || sim::has_topology(steady) ||
      steady.decode.enabled)
    return 1;
  constexpr double kChosenPagesToSimulate = 2e6;
  const bool writes = estimated.wal.bytes > 0;
  const PerTransaction& each = estimated.per_transaction;
  const double period_s = writes ? estimated.elapsed_s : 0;
  const double cached = std::min<double>(steady.host.memory.count, estimated.caches.dataset_bytes);
  const double pages = estimation::kCyclesEstimated * period_s * estimated.tps *
                           (each.buffer_hits + each.buffer_reads) / 2 +
                       cached / sim::kPageSize;
  const double longest =
      writes ? period_s / to_seconds(sim::Settling::kShortestPeriod) * 2 : HUGE_VAL;
  return static_cast<int>(
      std::max(1.0, std::min({std::ceil(pages / kChosenPagesToSimulate), longest,
                              1.0 * planning::shrink_factor(steady)})));
}

Result run_at(const Scenario& steady, double cycle_s, int factor, const RunControl& control) {
  Scenario small = planning::miniature(steady, factor);
  small.workload.duration = from_seconds(std::max(cycle_s / factor, 1.0));
  Result result = sim::run_once(small, control);
  if (factor > 1) planning::enlarge(result, resolve(steady), factor);
  return result;
}

Result simulate_sustained(const Scenario& scenario, const RunControl& control) {
  check_sustainable(scenario);
  Scenario steady = estimation::sustained_start(scenario);
  steady.workload.total_transactions = 0;
  // A balance that is given does not last.
  steady.storage.data.limits.burst_balance = steady.host.network_storage.burst_balance =
      std::nullopt;
  if (steady.storage.wal) steady.storage.wal->limits.burst_balance.reset();
  hold_peak_rate(steady.workload);
  for (PoolOptions& pool : steady.workload.pools) hold_peak_rate(pool);
  const Result estimated = estimation::steady_estimate(steady);
  int factor = factor_for(steady, estimated);
  Result result = run_at(steady, estimated.elapsed_s, factor, control);
  // Arrivals pile up for as long as a burst of writeback lasts, and a miniature's are shorter.
  if (factor > 1 && planning::has_backlog(result) && planning::keeps_pace(result))
    result = run_at(steady, estimated.elapsed_s, factor = 1, control);
  result.scenario = scenario;
  if (result.sustained) result.sustained->shrunk_by = factor;
  if (!scenario.workload.rate_changes.empty())
    add_notice(result, estimation::peak_rate_notice(scenario.workload));
  return result;
}

}  // namespace

Result simulate(const Scenario& scenario, const RunControl& control) {
  return scenario.workload.sustained == Sustained::off ? sim::run_once(scenario, control)
                                                       : simulate_sustained(scenario, control);
}

}  // namespace pgwhatif
