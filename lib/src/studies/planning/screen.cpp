#include "studies/planning/screen.hpp"

#include <algorithm>
#include <cmath>

#include "estimate/credited_queues.hpp"
#include "estimate/figures.hpp"
#include "scenario/resolve.hpp"
#include "studies/planning/judge.hpp"

namespace pgwhatif::planning {
namespace {

using estimation::Devices;
using estimation::Server;
using estimation::SteadyState;

void equip(Server& server, const Candidate& candidate, bool with_limits) {
  StorageOptions& storage = server.scenario.storage;
  storage.data = candidate.data->options;
  storage.wal.reset();
  if (candidate.wal != nullptr) storage.wal = candidate.wal->options;
  if (!with_limits) {
    storage.data.limits = {};
    if (storage.wal) storage.wal->limits = {};
  }
  server.devices = Devices(server.scenario);
}

/// Commits group as tightly as they must, so WAL counts by its bytes alone.
double room_for(const SteadyState& state, double tps, const Devices& devices, bool on_credit) {
  estimation::DeviceUse use;
  for (const estimation::Need& need : state.needs) {
    const double rate = (need.group == 0 ? tps : state.tps[need.group]) * need.share;
    for (const auto& reads : {need.misses.reads, need.upkeep_reads}) use.reads += reads * rate;
    for (const auto& writes : {need.paced_writes, need.writeback}) use.writes += writes * rate;
    use.wal.pages += need.wal_bytes / sim::kPageSize * rate;
  }
  double most_used = 1e-9;
  for (const estimation::Capacity& each : devices.capacities)
    most_used = std::max(most_used, each.time_for(use) / (on_credit ? each.on_credit : 1));
  return 1 / most_used;
}

SteadyState with_queues(const Server& server, SteadyState state, double rate, bool with_bursts) {
  if (!with_bursts) state.traffic.burst_pages = 0;
  state.groups[0].rate = rate;
  state.phases = estimation::solve_queues_with_credits(server.scenario, server.devices, state.needs,
                                                       state.groups, state.traffic);
  state.tps[0] = rate > 0 ? rate : state.phases.tps(0);
  return state;
}

}  // namespace

Screen::Screen(const Scenario& scenario, const Targets& targets, const Market& market)
    : scenario_(scenario), targets_(targets) {
  for (const Candidate& candidate : market.candidates())
    cheapest_.try_emplace({candidate.host, candidate.data->options.profile}, &candidate);
}

Screen::Demand& Screen::demand_of(const Candidate& candidate) {
  const Kind kind{candidate.host, candidate.data->options.profile};
  std::unique_ptr<Demand>& demand = demands_[kind];
  if (demand) return *demand;
  const Candidate& sample = *cheapest_.at(kind);
  demand = std::make_unique<Demand>(
      Demand{Server(resolve(at_rate(replace(scenario_, sample.changes()), 0))), {}, {}});
  equip(demand->server, sample, false);
  demand->at_need = demand->server.at_rate(needed_tps(targets_));
  if (targets_.p99) demand->at_target = demand->server.at_rate(targets_.tps);
  return *demand;
}

Guess Screen::solve(const Demand& demand, bool with_bursts) const {
  const Server& server = demand.server;
  const SteadyState flat_out = with_queues(server, demand.at_need, 0, with_bursts);
  Guess found{.capacity_tps = flat_out.tps[0],
              .room = room_for(demand.at_need, needed_tps(targets_), server.devices, true)};
  if (!targets_.p99) return found;
  // Past its estimated capacity a candidate may yet hold, and is then at its slowest.
  const bool holds = found.capacity_tps > targets_.tps;
  Result figures;
  estimation::fill_figures(
      server, holds ? with_queues(server, demand.at_target, targets_.tps, with_bursts) : flat_out,
      flat_out, figures);
  found.p99_ms = std::isnan(figures.latency_ms.p99) ? HUGE_VAL : figures.latency_ms.p99;
  return found;
}

const Guess& Screen::at_best(const Candidate& candidate) {
  const auto [place, is_new] = at_best_.try_emplace(&candidate);
  Guess& best = place->second;
  if (!is_new) return best;
  Demand& demand = demand_of(candidate);
  const auto [unlimited, is_new_kind] = demand.without_limits.try_emplace(
      candidate.wal != nullptr ? candidate.wal->options.profile : "");
  if (is_new_kind) {
    equip(demand.server, candidate, false);
    unlimited->second = solve(demand, false);
  }
  equip(demand.server, candidate, true);
  best = unlimited->second;
  const double needed = needed_tps(targets_);
  best.capacity_tps = std::min(
      best.capacity_tps, needed * room_for(demand.at_need, needed, demand.server.devices, false));
  return best;
}

const Guess& Screen::guess(const Candidate& candidate) {
  if (const auto known = guesses_.find(&candidate); known != guesses_.end()) return known->second;
  Demand& demand = demand_of(candidate);
  equip(demand.server, candidate, true);
  return guesses_[&candidate] = solve(demand, true);
}

}  // namespace pgwhatif::planning
