// Runs scenarios from a steady start through a whole checkpoint cycle, and holds them to targets.
#pragma once

#include <optional>
#include <vector>

#include "pgwhatif/plan.hpp"
#include "pgwhatif/result.hpp"
#include "results/notices.hpp"

namespace pgwhatif::planning {

/// Of a miss, where that says which other candidates would miss too.
enum class Cause : std::uint8_t {
  other,
  latency,
  settings,  ///< PostgreSQL held itself back.
  downtime,
};

struct Verdict {
  Assessment assessment{};  ///< Without a name or changes.
  Result saturated{};
  std::optional<Result> at_rate{};
  /// The factor by which the first target to be missed is missed; zero if all are met.
  double shortfall = 0;
  Cause cause = Cause::other;

  bool meets() const { return shortfall == 0; }
};

inline double needed_tps(const Targets& targets) { return targets.tps * (1 + targets.headroom); }

inline bool has_recovery(const Targets& targets) {
  return targets.recovery_point || targets.recovery_time;
}

/// False for NaN.
inline bool is_between(double value, double low, double high) {
  return value >= low && value <= high;
}

/// Throws InputError unless the targets make sense.
void check(const Scenario& scenario, const Targets& targets);

/// The scenario in the long run, under another load. A rate of zero keeps every client busy.
Scenario at_rate(Scenario scenario, double rate);

/// Whether a run under a fixed rate served what arrived.
bool keeps_pace(const Result& result);

/// What the caller knows of the scenarios that it hands in.
struct Hints {
  std::vector<double> capacities{};  ///< A guess of each saves a trial run.
  int shrink_factor = 1;             ///< Of miniatures, whose recovery times are scaled back up.
  bool likely_to_pass = false;       ///< So the run at the target rate need not wait for the other.
};

class Judge {
 public:
  /// Progress nears the end as the study's runs pass `expected_runs`.
  Judge(StudyControl control, double expected_runs);

  /// Runs each at its own `workload.rate`.
  std::vector<Result> sustain(std::vector<Scenario> scenarios);

  /// Finds each capacity and, where that suffices, tries the other targets. With no target TPS, it
  /// finds only the capacity.
  std::vector<Verdict> assess(const std::vector<Scenario>& scenarios, const Targets& targets,
                              const Hints& hints = {});

  /// What the runs so far have warned of, once each.
  const Notices& notices() const { return notices_; }
  int simulations() const { return simulations_; }

 private:
  void set_length(Scenario& scenario, double tps) const;
  std::vector<Result> run(const std::vector<Scenario>& scenarios);
  std::vector<Result> run_long_enough(const std::vector<Scenario>& scenarios, double needed);
  void force_vacuums(std::vector<Result>& results);
  void note_warnings(const Result& result);
  void warn(const Notice& notice);
  double share_done(double runs) const;

  StudyControl control_;
  double expected_runs_;
  int simulations_ = 0;
  std::optional<double> wal_bytes_per_transaction_;  ///< In the last full run.
  Notices notices_;
};

}  // namespace pgwhatif::planning
