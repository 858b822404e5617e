// Reasons to discard a candidate without simulating it. Each errs on the candidate's side.
#pragma once

#include <array>
#include <vector>

#include "studies/planning/judge.hpp"
#include "studies/planning/market.hpp"

namespace pgwhatif::planning {

/// A figure for each thing that can run out: the limits of both volumes and the instance, and CPU.
using Resources = std::array<double, 11>;

/// The load of a run, on a WAL device of its own or not.
struct Load {
  IoLoad reads{};
  IoLoad writes{};
  IoLoad wal{};
  double cpu = 0;
};

/// Whether a candidate has no more of anything than another, and so would miss if that did.
bool is_no_better(const Candidate& candidate, const Candidate& than);

class Bounds {
 public:
  explicit Bounds(double needed_tps) : needed_tps_(needed_tps) {}

  /// The scenario on devices without limits: its run shows what a transaction needs.
  Scenario probe_for(Scenario scenario) const;
  void add_probe(Bytes memory, const Result& result);
  bool has_probe(Bytes memory) const;

  void add_miss(const Candidate& candidate, const Verdict& verdict);

  /// The most TPS that the probes allow; infinite without one that has as much memory.
  double ceiling(const Candidate& candidate) const;
  bool rules_out(const Candidate& candidate) const;

 private:
  struct Probe {
    Bytes memory;
    int clients;
    Load per_transaction;
    double wal_bytes;
    double reads_waited_for;
    double flushes_waited_for;
    double other_seconds;
  };

  struct Miss {
    Candidate candidate;
    Resources capacity;
    Resources utilisation;
    Resources queueing;  ///< The share of a transaction's time that went on waiting for each.
    double shortfall;
    bool of_capacity;
    bool of_latency;
    bool of_recovery;
    double most_gain;          ///< If nothing had to queue.
    Bytes recovery_request{};  ///< Of the writes of a recovery that took too long, or zero.
  };

  double least_latency(const Probe& probe, const Candidate& candidate) const;
  static bool follows_from(const Miss& miss, const Candidate& candidate);

  double needed_tps_;
  std::vector<Probe> probes_;  ///< In order of memory.
  std::vector<Miss> misses_;
};

}  // namespace pgwhatif::planning
