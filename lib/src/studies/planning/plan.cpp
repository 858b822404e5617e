// The search: candidates are taken in order of cost, and simulated unless a bound rules them out.
#include "pgwhatif/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "results/text_format.hpp"
#include "studies/planning/bounds.hpp"
#include "studies/planning/miniature.hpp"

namespace pgwhatif {
namespace {

using namespace planning;

/// Fixed, so that the answer does not depend on the number of threads.
constexpr std::size_t kBatchSize = 2;
constexpr int kMostSimulations = 400;
constexpr double kThinMargin = 0.1;
constexpr double kUsualShareOfCeiling = 0.75;

/// A miniature may fall this much short of what the full size sustains.
constexpr double kMiniatureTolerance = 1.04;

using Batch = std::vector<const Candidate*>;

struct Trial {
  const Candidate* candidate;
  Assessment assessment;
};

/// Two recommendations differ in one of these.
std::pair<std::string, std::string> family_of(const Candidate& candidate) {
  return {candidate.host->name, candidate.data->options.profile};
}

class Planner {
 public:
  Planner(const Scenario& scenario, const Targets& targets, const Search& search,
          const StudyControl& control)
      : scenario_(scenario),
        targets_(targets),
        search_(search),
        stop_(control.stop),
        shrink_factor_(shrink_factor(scenario)),
        market_(scenario, targets, search),
        bounds_(needed_tps(targets)),
        judge_(control, 40) {
    for (const Candidate& candidate : market_.candidates()) open_.push_back(&candidate);
  }

  Plan run() {
    while (judge_.simulations() < kMostSimulations || search_.exhaustive) {
      const Batch batch = next_batch();
      if (batch.empty()) break;
      if (!probe(batch) && !screen(batch)) confirm(batch);
    }
    if (met_.empty()) simulate_the_most_promising();
    return report();
  }

 private:
  bool is_wanted(const Candidate& candidate) const {
    const auto count = static_cast<std::size_t>(search_.count);
    if (met_.size() >= count && &candidate > met_[count - 1].candidate) return false;
    return std::ranges::none_of(met_, [&](const Trial& trial) {
      return family_of(*trial.candidate) == family_of(candidate);
    });
  }

  /// The cheapest open candidates, of different families since one's result informs its family.
  Batch next_batch() {
    if (stop_.stop_requested()) throw Cancelled();
    std::erase_if(open_, [&](const Candidate* candidate) {
      return !is_wanted(*candidate) || (!search_.exhaustive && bounds_.rules_out(*candidate));
    });
    Batch batch;
    std::set<std::pair<std::string, std::string>> families;
    for (const Candidate* candidate : open_) {
      if (families.insert(family_of(*candidate)).second) batch.push_back(candidate);
      if (batch.size() == kBatchSize) break;
    }
    return batch;
  }

  Scenario scenario_of(const Candidate& candidate, int factor) const {
    return miniature(replace(scenario_, candidate.changes()), factor);
  }

  /// Returns whether any of the batch had a size of memory that was new.
  bool probe(const Batch& batch) {
    std::vector<Scenario> probes;
    std::vector<Bytes> sizes;
    for (const Candidate* candidate : batch) {
      const Bytes memory = candidate->host->options.memory;
      if (bounds_.has_probe(memory) || std::ranges::count(sizes, memory) > 0) continue;
      sizes.push_back(memory);
      probes.push_back(bounds_.probe_for(scenario_of(*candidate, shrink_factor_)));
    }
    const std::vector<Result> results = judge_.sustain(probes);
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      bounds_.add_probe(sizes[index], results[index]);
    }
    return !probes.empty();
  }

  std::vector<Verdict> assess(const Batch& batch, const Targets& targets, int factor) {
    std::vector<Scenario> scenarios;
    std::vector<double> guesses;
    for (const Candidate* candidate : batch) {
      scenarios.push_back(scenario_of(*candidate, factor));
      guesses.push_back(screened_.contains(candidate)
                            ? screened_.at(candidate)
                            : kUsualShareOfCeiling * bounds_.ceiling(*candidate));
    }
    return judge_.assess(scenarios, targets, guesses);
  }

  /// Tries in miniature those of the batch that are new. Returns whether there were any.
  bool screen(Batch batch) {
    std::erase_if(batch, [&](const Candidate* candidate) { return screened_.contains(candidate); });
    if (shrink_factor_ == 1 || search_.exhaustive || batch.empty()) return false;
    // Vacuum and recovery take time in proportion to the size.
    const Targets targets{.tps = targets_.tps, .headroom = targets_.headroom, .p99 = targets_.p99};
    std::vector<Verdict> verdicts = assess(batch, targets, shrink_factor_);
    for (std::size_t index = 0; index < batch.size(); ++index) {
      Verdict& verdict = verdicts[index];
      screened_[batch[index]] = verdict.assessment.capacity_tps;
      if (verdict.shortfall <= kMiniatureTolerance) continue;
      verdict.assessment.note += fmt::format(" (run at 1/{} size)", shrink_factor_);
      verdict.shortfall /= kMiniatureTolerance;
      record(*batch[index], verdict);
    }
    return true;
  }

  void confirm(const Batch& batch) {
    const std::vector<Verdict> verdicts = assess(batch, targets_, 1);
    for (std::size_t index = 0; index < batch.size(); ++index)
      record(*batch[index], verdicts[index]);
  }

  void record(const Candidate& candidate, const Verdict& verdict) {
    std::erase(open_, &candidate);
    Trial trial{&candidate, verdict.assessment};
    trial.assessment.name = candidate.name();
    trial.assessment.changes = candidate.changes();
    trial.assessment.monthly_cost = candidate.monthly_cost();
    if (!verdict.meets()) bounds_.add_miss(candidate, verdict);
    (verdict.meets() ? met_ : missed_).push_back(std::move(trial));
    std::ranges::sort(met_, {}, &Trial::candidate);
  }

  /// So that the nearest miss is a simulated one, even if the bounds left nothing to simulate.
  void simulate_the_most_promising() {
    const auto by_memory = [](const Candidate& candidate) {
      return candidate.host->options.memory;
    };
    probe({&*std::ranges::max_element(market_.candidates(), {}, by_memory)});
    const auto by_ceiling = [&](const Candidate& candidate) { return bounds_.ceiling(candidate); };
    const Candidate& best = *std::ranges::max_element(market_.candidates(), {}, by_ceiling);
    const auto as_promising = [&](const Trial& trial) {
      return by_ceiling(*trial.candidate) >= by_ceiling(best) / kMiniatureTolerance;
    };
    if (std::ranges::none_of(missed_, as_promising)) confirm({&best});
  }

  Plan report() {
    Plan plan{.targets = targets_,
              .candidates = std::ssize(market_.candidates()),
              .simulations = judge_.simulations(),
              .warnings = judge_.warnings()};
    for (const Trial& trial : met_ | std::views::take(search_.count)) {
      plan.recommended.push_back(trial.assessment);
    }
    std::ranges::stable_sort(missed_, {}, [](const Trial& trial) {
      // Only those with enough capacity have a p99.
      return std::pair(trial.assessment.p99_ms.value_or(INFINITY), -trial.assessment.capacity_tps);
    });
    for (const Trial& trial : missed_) plan.missed.push_back(trial.assessment);

    if (!next_batch().empty()) {
      plan.warnings.push_back(fmt::format(
          "The search stopped after {} simulations, with candidates left from ${} a month; choose "
          "fewer instances or devices.",
          plan.simulations, format_count(open_.front()->monthly_cost())));
    }
    if (!met_.empty() && *plan.recommended.front().margin < kThinMargin) {
      plan.warnings.emplace_back(
          "The cheapest has a margin under 10%, which the model's error could take; ask for "
          "headroom.");
    }
    return plan;
  }

  const Scenario& scenario_;
  const Targets& targets_;
  const Search& search_;
  std::stop_token stop_;
  int shrink_factor_;
  Market market_;
  Bounds bounds_;
  Judge judge_;
  std::vector<const Candidate*> open_;           ///< Like the market's, in order of cost.
  std::map<const Candidate*, double> screened_;  ///< The capacity of each miniature.
  std::vector<Trial> met_;
  std::vector<Trial> missed_;
};

}  // namespace

Plan plan(const Scenario& scenario, const Targets& targets, const Search& search,
          const StudyControl& control) {
  check(targets);
  if (search.count < 1) throw InputError("count: must be at least 1");
  return Planner(scenario, targets, search, control).run();
}

}  // namespace pgwhatif
