// The estimate of every candidate. What a transaction needs is worked out once for each instance
// and kind of data device, and only the queues for each set of limits.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "estimate/steady_state.hpp"
#include "studies/planning/market.hpp"

namespace pgwhatif::planning {

struct Guess {
  double capacity_tps = 0;
  double p99_ms = 0;  ///< At the target rate. Zero if there is no target for it.
  double room = 0;    ///< How many times the needed load the volumes' limits allow, for a while.
};

class Screen {
 public:
  Screen(const Scenario& scenario, const Targets& targets, const Market& market);

  /// No worse than guess(), and far quicker.
  const Guess& at_best(const Candidate& candidate);
  const Guess& guess(const Candidate& candidate);

 private:
  using Kind = std::pair<const HostOffer*, std::string>;
  struct Demand {
    estimation::Server server;
    estimation::SteadyState at_need;
    estimation::SteadyState at_target;
    std::map<std::string, Guess> without_limits{};  // By the kind of WAL device.
  };

  Demand& demand_of(const Candidate& candidate);
  [[nodiscard]] Guess solve(const Demand& demand, bool with_bursts) const;

  const Scenario& scenario_;
  const Targets& targets_;
  std::map<Kind, const Candidate*> cheapest_;
  std::map<Kind, std::unique_ptr<Demand>> demands_;
  std::unordered_map<const Candidate*, Guess> at_best_;
  std::unordered_map<const Candidate*, Guess> guesses_;
};

}  // namespace pgwhatif::planning
