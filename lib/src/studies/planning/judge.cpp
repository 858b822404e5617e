#include "studies/planning/judge.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "analytic/checkpoints.hpp"
#include "core/time.hpp"
#include "estimate/sustained_start.hpp"
#include "results/codes.hpp"
#include "results/text_format.hpp"
#include "scenario/volumes.hpp"
#include "studies/runner.hpp"

namespace pgwhatif::planning {
namespace {

constexpr double kFewestTransactions = 20'000;
constexpr double kMostTransactions = 5'000'000;
constexpr double kLongestRunSeconds = 6 * 3600;
/// So long that the rate which a device has saved up adds little.
constexpr double kBucketDepthsInARun = 20;
constexpr double kEnoughOfACycle = 0.8;
constexpr int kCyclesToAverage = 8;
constexpr double kBusyDevice = 0.7;
/// Below this share of the need, a short run is not worth repeating.
constexpr double kClearMiss = 0.85;
/// For a target that is either met or not, and so has no factor of its own.
constexpr double kPlainMiss = 1.1;
constexpr std::int64_t kLeastFreezeAge = 100'000;

/// Between two checkpoints, whether time or WAL brings them on. Without WAL they do not matter.
double cycle_seconds(const PostgresOptions& postgres, double wal_bytes_per_second) {
  if (wal_bytes_per_second < 1) return 0.001;
  const double wal_in_cycle = analytic::wal_per_cycle(
      static_cast<double>(postgres.max_wal_size.count), postgres.checkpoint_completion_target);
  return analytic::checkpoint_cycle(to_seconds(postgres.checkpoint_timeout), wal_in_cycle,
                                    wal_bytes_per_second);
}

/// Whole cycles, as far as the limits on a run allow.
double run_seconds(const Scenario& scenario, double tps, double wal_bytes, int cycles = 1) {
  if (tps <= 0) return kLongestRunSeconds;
  const double cycle = cycle_seconds(scenario.postgres, tps * wal_bytes);
  const double least =
      std::max({kFewestTransactions / tps, (cycles - 0.5) * cycle,
                kBucketDepthsInARun * to_seconds(scenario.storage.data.bucket_depth)});
  return std::min({cycle * std::ceil(least / cycle), kMostTransactions / tps, kLongestRunSeconds});
}

/// Where checkpoints are most of a busy device's load, a large one starves the clients, which makes
/// the next one small. Such cycles alternate between slow and fast.
bool cycles_may_alternate(const Result& result) {
  const DeviceResult& data = result.devices.front();
  const auto own = data.by_cause.find("checkpoint");
  return result.scenario.workload.rate == 0 && own != data.by_cause.end() &&
         own->second.iops > (data.reads.iops + data.writes.iops) / 2 &&
         std::ranges::any_of(result.bottleneck.limits, [](const Limit& limit) {
           return limit.key != "host.vcpus" && limit.utilisation > kBusyDevice;
         });
}

/// A failure, which only the judge adds, comes at the very end.
void set_duration(Scenario& scenario, double seconds) {
  scenario.workload.total_transactions = 0;
  scenario.workload.duration = from_seconds(seconds);
  for (FailureOptions& failure : scenario.replication.failures) {
    failure.time = scenario.workload.duration;
  }
}

/// The worst over the run, since the failure itself is one sample.
double recovery_point_seconds(const Result& result) {
  const FailoverResult& failover = *result.failover;
  double lost = failover.lost_s;
  if (failover.recovery == recovery_code::kRestore)
    lost = std::max(lost, result.archive->recovery_point_s.max);
  for (const StandbyResult& standby : result.standbys) {
    if (standby.name == failover.promoted && standby.state == "async") {
      lost = std::max(lost, standby.flush_lag_ms.max / 1000);
    }
  }
  return lost;
}

/// How many times more WAL a crash just before a checkpoint ends would replay than this one did.
double worst_crash_factor(const Result& result) {
  if (result.checkpoints.empty()) return 1;
  const PostgresOptions& postgres = result.scenario.postgres;
  const double cycle = cycle_seconds(postgres, result.tps * result.per_transaction.wal_bytes);
  double redo_s = result.checkpoints.front().start_s - cycle;
  for (const CheckpointResult& checkpoint : result.checkpoints) {
    if (checkpoint.finished) redo_s = checkpoint.start_s;
  }
  const double worst = (1 + postgres.checkpoint_completion_target) * cycle;
  return std::max(1.0, worst / (result.failover->failure_s - redo_s));
}

/// The worst downtime at full size: replay after a crash and fetching a backup grow with the data.
double recovery_time_seconds(const Result& result, int shrink_factor) {
  const FailoverResult& failover = *result.failover;
  double more = 0;
  if (failover.recovery == recovery_code::kCrash) {
    more = (shrink_factor * worst_crash_factor(result) - 1) * failover.replay_s;
  } else if (failover.recovery == recovery_code::kRestore) {
    more = (shrink_factor - 1) * result.archive->restore_download_s;
  }
  return *failover.downtime_s + more;
}

void judge_recovery(Verdict& verdict, const Targets& targets, int shrink_factor) {
  const Result& result = *verdict.at_rate;
  Assessment& assessment = verdict.assessment;
  if (!result.failover || !result.failover->downtime_s) {
    verdict.shortfall = INFINITY;
    assessment.note = "the data is lost with the host";
    return;
  }
  const auto misses = [&](double seconds, std::optional<Duration> target, const char* note) {
    if (!target || seconds <= to_seconds(*target)) return false;
    verdict.shortfall = seconds / std::max(to_seconds(*target), 1e-9);
    assessment.note = note;
    return true;
  };
  assessment.recovery_point_s = recovery_point_seconds(result);
  assessment.recovery_time_s = recovery_time_seconds(result, shrink_factor);
  misses(*assessment.recovery_point_s, targets.recovery_point, "a failure loses too much");
  if (misses(*assessment.recovery_time_s, targets.recovery_time, "recovery is too slow")) {
    verdict.cause = Cause::downtime;
  }
}

void judge_at_rate(Verdict& verdict, const Targets& targets, int shrink_factor) {
  const Result& result = *verdict.at_rate;
  Assessment& assessment = verdict.assessment;
  assessment.p99_ms = result.latency_ms.p99;
  const double allowed_ms = targets.p99 ? to_milliseconds(*targets.p99) : INFINITY;
  if (result.latency_ms.p99 > allowed_ms) {
    verdict.shortfall = result.latency_ms.p99 / allowed_ms;
    verdict.cause = Cause::latency;
    assessment.note = "p99 is above " + format_ms(allowed_ms);
  } else if (!keeps_pace(result)) {
    verdict.shortfall = 1;
    assessment.note = "arrivals pile up";
  } else if (targets.vacuum_keeps_up && result.autovacuum && !result.autovacuum->keeps_up) {
    const std::string& cause = result.autovacuum->held_back_by;
    verdict.shortfall = kPlainMiss;
    if (cause != hardware_code::kDevice && cause != hardware_code::kCpu)
      verdict.cause = Cause::settings;
    assessment.note = "vacuum falls behind, held back by the " + cause;
  } else if (has_recovery(targets)) {
    judge_recovery(verdict, targets, shrink_factor);
  }
}

Verdict judge_capacity(const Scenario& scenario, Result result, const Targets& targets) {
  Verdict verdict{.assessment{.monthly_cost = catalog::monthly_cost(scenario),
                              .capacity_tps = result.tps,
                              .limit = result.bottleneck.limit}};
  const double needed = needed_tps(targets);
  if (targets.tps > 0) verdict.assessment.margin = result.tps / targets.tps - 1;
  if (result.tps < needed) {
    verdict.shortfall = needed / std::max(result.tps, 1e-9);
    verdict.assessment.note = "too little capacity";
  }
  verdict.saturated = std::move(result);
  return verdict;
}

/// How a run starts, how long it lasts and how it is loaded are the judge's choices, not its
/// user's.
bool concerns_the_set_up(const Notice& notice) {
  using namespace notice_code;
  constexpr std::array kCodes{kCacheFilling, kPartOfACycle,   kUnwrittenPages, kFreshTable,
                              kBurstCredits, kArrivalBacklog, kScanBacklog};
  return std::ranges::count(kCodes, notice.code) > 0;
}

}  // namespace

void check(const Scenario& scenario, const Targets& targets) {
  if (targets.tps == 0 || !is_between(targets.tps, 0, 1e7)) {
    throw InputError("tps: the target must be above 0 and at most 10,000,000");
  }
  if (!is_between(targets.headroom, 0, 10)) {
    throw InputError("headroom: must be a share from 0 to 10, such as 0.2 for 20%");
  }
  if (targets.p99 && *targets.p99 <= Duration::zero()) throw InputError("p99: must be above zero");
  if (std::min(targets.recovery_point.value_or(0s), targets.recovery_time.value_or(0s)) < 0s) {
    throw InputError("recovery: a target cannot be negative");
  }
  if (targets.vacuum_keeps_up && !scenario.postgres.autovacuum) {
    throw InputError("vacuum: it cannot keep up while postgres.autovacuum is off");
  }
}

Scenario at_rate(Scenario scenario, double rate) {
  scenario = estimation::sustained_start(std::move(scenario));
  scenario.measure = Measure::transactions;
  scenario.workload.sustained = Sustained::off;
  scenario.workload.rate = rate;
  scenario.workload.rate_changes.clear();
  scenario.workload.think_time = {};
  scenario.replication.failures.clear();
  return scenario;
}

bool keeps_pace(const Result& result) {
  return result.backlog_transactions <= result.transactions / 50;
}

Judge::Judge(StudyControl control, double expected_runs)
    : control_(std::move(control)), expected_runs_(expected_runs) {}

std::vector<Result> Judge::sustain(std::vector<Scenario> scenarios) {
  for (Scenario& scenario : scenarios) set_length(scenario, scenario.workload.rate);
  return run_long_enough(scenarios, 0);
}

std::vector<Verdict> Judge::assess(const std::vector<Scenario>& scenarios, const Targets& targets,
                                   const Hints& hints) {
  const bool needs_pacing = targets.p99 || targets.vacuum_keeps_up || has_recovery(targets);
  const bool together = needs_pacing && hints.likely_to_pass;
  const auto paced = [&](const Scenario& scenario) {
    Scenario steady = at_rate(scenario, targets.tps);
    if (has_recovery(targets)) steady.replication.failures = {{.kind = FailureKind::primary}};
    set_length(steady, targets.tps);
    return steady;
  };
  std::vector<Scenario> runs;
  for (std::size_t index = 0; index < scenarios.size(); ++index) {
    set_length(runs.emplace_back(at_rate(scenarios[index], 0)),
               hints.capacities.empty() ? 0 : hints.capacities[index]);
  }
  if (together) std::ranges::transform(scenarios, std::back_inserter(runs), paced);
  std::vector<Result> results = run_long_enough(std::exchange(runs, {}), needed_tps(targets));

  std::vector<Verdict> verdicts;
  std::vector<Result> at_target;
  for (std::size_t index = 0; index < scenarios.size(); ++index) {
    verdicts.push_back(judge_capacity(scenarios[index], std::move(results[index]), targets));
    if (!needs_pacing || !verdicts.back().meets()) continue;
    if (together) {
      at_target.push_back(std::move(results[scenarios.size() + index]));
    } else {
      runs.push_back(paced(scenarios[index]));
    }
  }
  if (!together) at_target = run_long_enough(runs, 0);
  if (targets.vacuum_keeps_up) force_vacuums(at_target);
  auto next = at_target.begin();
  for (Verdict& verdict : verdicts) {
    if (!needs_pacing || !verdict.meets()) continue;
    verdict.at_rate = std::move(*next++);
    judge_at_rate(verdict, targets, hints.shrink_factor);
  }
  return verdicts;
}

/// With too little to go on, this makes a short trial run.
void Judge::set_length(Scenario& scenario, double tps) const {
  scenario.workload.total_transactions = std::llround(kFewestTransactions);
  if (wal_bytes_per_transaction_ && tps > 0) {
    set_duration(scenario, run_seconds(scenario, tps, *wal_bytes_per_transaction_));
  }
}

std::vector<Result> Judge::run(const std::vector<Scenario>& scenarios) {
  const double from = share_done(simulations_);
  simulations_ += static_cast<int>(scenarios.size());
  return simulate_all(scenarios, part_of(control_, from, share_done(simulations_)));
}

/// A run shows how long a cycle is, so one that was too short is repeated.
std::vector<Result> Judge::run_long_enough(const std::vector<Scenario>& scenarios, double needed) {
  if (scenarios.empty()) return {};
  std::vector<Result> results = run(scenarios);

  std::vector<Scenario> again;
  std::vector<Result*> too_short;
  for (Result& result : results) {
    const double wal_bytes = result.per_transaction.wal_bytes;
    const int cycles = cycles_may_alternate(result) ? kCyclesToAverage : 1;
    const double wanted = run_seconds(result.scenario, result.tps, wal_bytes, cycles);
    const bool timed = result.scenario.workload.total_transactions == 0;
    if (timed && result.elapsed_s >= kEnoughOfACycle * wanted) {
      wal_bytes_per_transaction_ = wal_bytes;
      note_warnings(result);
      continue;
    }
    // A cycle opens with its heaviest WAL, which a short run must not be blamed for.
    const double handicap = std::max(1.0, wal_bytes / (1 + wal_bytes_per_transaction_.value_or(0)));
    const bool saturated = result.scenario.workload.rate == 0;
    if (timed && saturated && cycles == 1 && result.tps * handicap < kClearMiss * needed) continue;
    set_duration(again.emplace_back(result.scenario), wanted);
    too_short.push_back(&result);
  }
  std::vector<Result> repeats = run_long_enough(again, needed);
  for (std::size_t index = 0; index < repeats.size(); ++index) {
    *too_short[index] = std::move(repeats[index]);
  }
  return results;
}

/// A large table comes due only after many cycles. An early vacuum against wraparound shows how
/// long a pass takes, and leaves the thresholds that it is judged by as they are.
void Judge::force_vacuums(std::vector<Result>& results) {
  const auto is_untested = [](const Result& result) {
    return result.autovacuum && result.autovacuum->keeps_up && result.autovacuum->runs.empty();
  };
  std::vector<Scenario> forced;
  std::vector<Result*> untested;
  for (Result& result : results) {
    if (!is_untested(result)) continue;
    Scenario& scenario = forced.emplace_back(result.scenario);
    scenario.replication.failures.clear();
    scenario.postgres.autovacuum_freeze_max_age = kLeastFreezeAge;
    const double enough = 2 * kLeastFreezeAge / scenario.workload.rate +
                          3 * to_seconds(scenario.postgres.autovacuum_naptime);
    set_duration(scenario, std::min(enough, kLongestRunSeconds));
    untested.push_back(&result);
  }
  const std::vector<Result> passes = run(forced);
  for (std::size_t index = 0; index < passes.size(); ++index) {
    untested[index]->autovacuum = passes[index].autovacuum;
    if (is_untested(passes[index])) {
      warn({.code = "vacuum_untested",
            .text =
                "Too few transactions write to bring on a vacuum, so that target was not tested."});
    }
  }
}

void Judge::note_warnings(const Result& result) {
  for (const Notice& notice : result.notices) {
    if (!concerns_the_set_up(notice)) warn(notice);
  }
  const double cycle =
      cycle_seconds(result.scenario.postgres, result.tps * result.per_transaction.wal_bytes);
  if (result.elapsed_s < kEnoughOfACycle * cycle) {
    warn({.code = "runs_cut_short",
          .key = "postgres.max_wal_size",
          .text = "Some runs ended within a checkpoint cycle, at the limit of 5 million "
                  "transactions or 6 hours, so they may overstate full-page writes."});
  }
}

void Judge::warn(const Notice& notice) {
  if (std::ranges::count(notices_, notice) == 0) notices_.push_back(notice);
}

double Judge::share_done(double runs) const { return 1 - std::exp(-2 * runs / expected_runs_); }

}  // namespace pgwhatif::planning
