// The search: candidates are taken in order of cost, and simulated unless a bound rules them out.
#include "pgwhatif/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "core/time.hpp"
#include "results/text_format.hpp"
#include "scenario/volumes.hpp"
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
constexpr double kMiniatureTolerance = 1.03;

using Batch = std::vector<const Candidate*>;

struct Trial {
  const Candidate* candidate;
  Assessment assessment;
  double shortfall;
};

/// Two recommendations differ in one of these.
std::pair<std::string, std::string> family_of(const Candidate& candidate) {
  return {candidate.host->name, candidate.data->options.profile};
}

std::string without_labels(Scenario scenario) {
  scenario.host.instance.clear();
  scenario.origins.clear();
  return to_toml(scenario);
}

/// The first key of a device that was measured or fitted for this scenario, or nothing.
std::string own_device_figure(const Scenario& scenario) {
  const StorageOptions& storage = scenario.storage;
  for (const auto& [key, origin] : scenario.origins) {
    const DeviceOptions& device =
        storage.wal && key.starts_with("storage.wal.") ? *storage.wal : storage.data;
    if (key.starts_with("storage.") && !catalog::is_from_entry(device.profile, origin) &&
        (origin.kind == OriginKind::measured || origin.kind == OriginKind::fitted)) {
      return key;
    }
  }
  return "";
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
  /// Not if enough cheaper candidates are good, or a cheaper one of its family is.
  bool is_wanted(const Candidate& candidate, const Batch& good) const {
    int cheaper = 0;
    for (const Candidate* other : good) {
      if (other >= &candidate) continue;
      if (family_of(*other) == family_of(candidate)) return false;
      ++cheaper;
    }
    return cheaper < search_.count;
  }

  /// The cheapest untried candidates that could be recommended. Once there are none, those that
  /// have passed in miniature.
  Batch next_batch() {
    if (stop_.stop_requested()) throw Cancelled();
    Batch good;
    for (const Trial& trial : met_) good.push_back(trial.candidate);
    std::erase_if(open_, [&](const Candidate* candidate) {
      return !is_wanted(*candidate, good) || (!search_.exhaustive && bounds_.rules_out(*candidate));
    });
    Batch untried;
    Batch passed;
    for (const Candidate* candidate : open_) {
      if (!is_wanted(*candidate, good)) continue;
      if (screened_.contains(candidate)) {
        good.push_back(candidate);
        passed.push_back(candidate);
      } else if (untried.empty() || !is_no_better(*candidate, *untried.front())) {
        untried.push_back(candidate);
      }
      if (untried.size() == kBatchSize) break;
    }
    return untried.empty() ? passed : untried;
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

  /// Instances that differ only in name and price share their runs.
  std::vector<Verdict> assess(const Batch& batch, int factor) {
    std::vector<std::string> keys;
    std::vector<std::string> new_keys;
    std::vector<Scenario> scenarios;
    Hints hints{.shrink_factor = factor, .likely_to_pass = screened_.contains(batch.front())};
    for (const Candidate* candidate : batch) {
      Scenario scenario = scenario_of(*candidate, factor);
      const std::string& key = keys.emplace_back(without_labels(scenario));
      if (verdicts_.contains(key) || std::ranges::count(new_keys, key) > 0) continue;
      new_keys.push_back(key);
      scenarios.push_back(std::move(scenario));
      hints.capacities.push_back(screened_.contains(candidate)
                                     ? screened_.at(candidate).capacity_tps
                                     : kUsualShareOfCeiling * bounds_.ceiling(*candidate));
    }
    std::vector<Verdict> verdicts = judge_.assess(scenarios, targets_, hints);
    for (std::size_t index = 0; index < verdicts.size(); ++index) {
      verdicts_[new_keys[index]] = std::move(verdicts[index]);
    }
    verdicts.clear();
    for (const std::string& key : keys) verdicts.push_back(verdicts_.at(key));
    return verdicts;
  }

  /// Tries the batch in miniature, unless that has been done or cannot be. Returns whether it did.
  bool screen(const Batch& batch) {
    if (shrink_factor_ == 1 || search_.exhaustive || screened_.contains(batch.front()))
      return false;
    std::vector<Verdict> verdicts = assess(batch, shrink_factor_);
    Batch doubtful;
    std::vector<Verdict> of_doubtful;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      Verdict& verdict = verdicts[index];
      screened_[batch[index]] = verdict.assessment;
      correct_recovery(*batch[index], verdict);
      if (drop_if_missed(*batch[index], verdict, shrink_factor_)) continue;
      if (targets_.p99 && shrink_factor_ >= 2 * kEnlargement && verdict.at_rate &&
          has_backlog(*verdict.at_rate)) {
        doubtful.push_back(batch[index]);
        of_doubtful.push_back(verdict);
      }
    }
    screen_tails(doubtful, std::move(of_doubtful));
    return true;
  }

  void learn_recovery(const Candidate& candidate, const Assessment& full) {
    if (!full.recovery_time_s || !screened_.contains(&candidate)) return;
    const std::optional<double> estimate = screened_.at(&candidate).recovery_time_s;
    if (!estimate) return;
    const double ratio = *full.recovery_time_s / *estimate;
    double& least = recovery_ratios_.try_emplace(candidate.protection, ratio).first->second;
    least = std::min(least, ratio);
  }

  void correct_recovery(const Candidate& candidate, Verdict& verdict) const {
    std::optional<double>& seconds = verdict.assessment.recovery_time_s;
    if (!seconds || !targets_.recovery_time || !recovery_ratios_.contains(candidate.protection))
      return;
    *seconds *= std::max(1.0, recovery_ratios_.at(candidate.protection));
    const double shortfall = *seconds / to_seconds(*targets_.recovery_time);
    if (shortfall <= std::max(1.0, verdict.shortfall)) return;
    verdict.shortfall = shortfall;
    verdict.cause = Cause::downtime;
    verdict.assessment.note = "recovery is too slow";
  }

  /// A larger miniature shows whether the backlog grows with the size.
  void screen_tails(const Batch& batch, std::vector<Verdict> verdicts) {
    const int factor = shrink_factor_ / kEnlargement;
    std::vector<Scenario> larger;
    for (const Candidate* candidate : batch) {
      larger.push_back(at_rate(scenario_of(*candidate, factor), targets_.tps));
    }
    std::vector<Result> results = judge_.sustain(std::move(larger));
    for (std::size_t index = 0; index < batch.size(); ++index) {
      Verdict& verdict = verdicts[index];
      const double p99_ms = results[index].latency_ms.p99;
      const double allowed_ms = to_milliseconds(*targets_.p99);
      verdict.shortfall = full_size_p99(*verdict.assessment.p99_ms, p99_ms, factor) / allowed_ms;
      verdict.cause = Cause::latency;
      verdict.at_rate = std::move(results[index]);
      verdict.assessment.p99_ms = p99_ms;
      verdict.assessment.note = "p99 grows with the size, past " + format_ms(allowed_ms);
      drop_if_missed(*batch[index], verdict, factor);
    }
  }

  bool drop_if_missed(const Candidate& candidate, Verdict verdict, int factor) {
    if (verdict.shortfall <= kMiniatureTolerance) return false;
    verdict.assessment.note += fmt::format(" (run at 1/{} size)", factor);
    record(candidate, std::move(verdict), kMiniatureTolerance);
    return true;
  }

  void confirm(const Batch& batch) {
    const std::vector<Verdict> verdicts = assess(batch, 1);
    for (std::size_t index = 0; index < batch.size(); ++index) {
      learn_recovery(*batch[index], verdicts[index].assessment);
      record(*batch[index], verdicts[index]);
    }
  }

  void record(const Candidate& candidate, Verdict verdict, double tolerance = 1) {
    std::erase(open_, &candidate);
    Trial trial{&candidate, verdict.assessment, verdict.shortfall};
    verdict.shortfall /= tolerance;
    trial.assessment.name = candidate.name();
    trial.assessment.changes = candidate.changes();
    trial.assessment.monthly_cost = candidate.monthly_cost();
    if (!verdict.meets()) bounds_.add_miss(candidate, verdict);
    (verdict.meets() ? met_ : missed_).push_back(std::move(trial));
    std::ranges::sort(met_, {}, &Trial::candidate);
    std::set<std::pair<std::string, std::string>> families;
    std::erase_if(met_, [&](const Trial& each) {
      return !families.insert(family_of(*each.candidate)).second;
    });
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
    if (std::ranges::any_of(missed_, as_promising)) return;
    const std::size_t misses = missed_.size();
    screen({&best});
    if (missed_.size() == misses) confirm({&best});
  }

  Plan report() {
    Plan plan{.targets = targets_,
              .candidates = std::ssize(market_.candidates()),
              .simulations = judge_.simulations()};
    add_notices(plan, judge_.notices());
    for (const Trial& trial : met_ | std::views::take(search_.count)) {
      plan.recommended.push_back(trial.assessment);
    }
    std::ranges::stable_sort(missed_, {}, [](const Trial& trial) {
      // Only those with enough capacity have a p99.
      return std::pair(!trial.assessment.p99_ms, trial.shortfall);
    });
    for (const Trial& trial : missed_) plan.missed.push_back(trial.assessment);

    if (!next_batch().empty()) {
      add_notice(plan, {.code = "search_stopped",
                        .text = fmt::format(
                            "The search stopped after {} simulations, with candidates left from "
                            "${} a month; choose fewer instances or devices.",
                            plan.simulations, format_count(open_.front()->monthly_cost()))});
    }
    if (const std::string key = own_device_figure(scenario_); !key.empty()) {
      add_notice(plan, {.code = "own_device_ignored",
                        .key = key,
                        .text = fmt::format(
                            "Candidates have the catalog's figures, not the measured or fitted {}; "
                            "to plan with those, put them in a catalog of your own.",
                            key)});
    }
    if (!met_.empty() && *plan.recommended.front().margin < kThinMargin) {
      add_notice(plan, {.code = "thin_margin",
                        .text = "The cheapest has a margin under 10%, which the model's error "
                                "could take; ask for headroom."});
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
  std::vector<const Candidate*> open_;               ///< Like the market's, in order of cost.
  std::map<const Candidate*, Assessment> screened_;  ///< Of each miniature.
  /// The least ratio so far of recovery time at full size to the estimate from a miniature.
  std::map<const Protection*, double> recovery_ratios_;
  std::map<std::string, Verdict> verdicts_;
  std::vector<Trial> met_;
  std::vector<Trial> missed_;
};

}  // namespace

Plan plan(const Scenario& scenario, const Targets& targets, const Search& search,
          const StudyControl& control) {
  check(scenario, targets);
  if (search.count < 1) throw InputError("count: must be at least 1");
  return Planner(scenario, targets, search, control).run();
}

}  // namespace pgwhatif
