#include "estimate/credited_queues.hpp"

#include <cmath>

namespace pgwhatif::estimation {
namespace {

constexpr int kCreditHalvings = 5;
constexpr double kKeepsCredits = 0.98;  // The share of a baseline. Chosen.

}  // namespace

Phases solve_queues_with_credits(const Scenario& scenario, const Devices& devices,
                                 std::span<const Need> needs, std::span<const ClientCount> groups,
                                 const Traffic& traffic) {
  Phases phases = solve_queues(scenario, devices, needs, groups, traffic);
  if (phases.burst.time_share == 0) return phases;
  // A load that stays under a baseline has credits, and they let its bursts of writeback through.
  const auto mean_use = [](const Phases& of, std::size_t at) {
    return of.mean([at](const Phase& phase) { return phase.used[at]; });
  };
  std::vector<std::size_t> raised;
  for (std::size_t at = 0; at < devices.capacities.size(); ++at) {
    if (devices.capacities[at].on_credit > 1 && mean_use(phases, at) < kKeepsCredits)
      raised.push_back(at);
  }
  if (raised.empty()) return phases;
  // If the whole burst rate would take it past the baseline, it gets the part that does not.
  double part = 1;
  for (int halving = 1; halving <= kCreditHalvings; ++halving) {
    Devices faster = devices;
    for (const std::size_t at : raised) {
      Capacity& each = faster.capacities[at];
      each.on_credit = std::pow(each.on_credit, part);
      for (Io* cost : {&each.seconds.reads, &each.seconds.writes, &each.seconds.wal})
        *cost = *cost * (1 / each.on_credit);
    }
    Phases tried = solve_queues(scenario, faster, needs, groups, traffic);
    bool lasts = true;
    for (const std::size_t at : raised) {
      for (Phase* phase : {&tried.quiet, &tried.burst}) {
        if (!phase->used.empty()) phase->used[at] *= faster.capacities[at].on_credit;
      }
      lasts &= mean_use(tried, at) <= 1;
    }
    if (lasts) phases = std::move(tried);
    if (lasts && part == 1) break;
    part += std::ldexp(lasts ? 1.0 : -1.0, -halving);
  }
  return phases;
}

}  // namespace pgwhatif::estimation
