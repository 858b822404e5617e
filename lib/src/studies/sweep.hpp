// One scenario at many points. docs/sweeps.md describes the table and the journal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgwhatif/study.hpp"
#include "studies/sweep_journal.hpp"
#include "studies/sweep_table.hpp"

namespace pgwhatif {

inline constexpr std::size_t kMostSweepRuns = 100'000;

/// Each of `points` with each of `changes`, which vary fastest. Throws InputError if there would
/// be too many, or if both set one key.
std::vector<Overrides> cross(const std::vector<Overrides>& points,
                             const std::vector<Overrides>& changes);

/// The runs of a sweep and what is known of them. Run `i` is replication `i % replications` of
/// point `i / replications`, and adds its replication number to the seed. Either call `run`, or
/// simulate what `prepare` returns elsewhere, and `record` each.
class Sweep {
 public:
  /// Without a journal's path, nothing is kept on disk.
  Sweep(Scenario base, std::vector<Overrides> points, int replications, const std::string& journal);

  /// Records the invalid points and the runs that the journal holds, and returns the other runs.
  /// Throws InputError if no point is valid.
  std::vector<std::size_t> prepare(const std::stop_token& stop);
  Scenario scenario(std::size_t run) const;
  void record(std::size_t run, const RunSummary& summary);

  /// Returns the number of runs that came from the journal.
  std::size_t run(const StudyControl& control);

  const SweepTable& table() const { return table_; }

 private:
  Scenario base_;
  std::vector<Overrides> points_;
  std::size_t replications_;
  SweepTable table_;
  std::optional<SweepJournal> journal_;
  std::vector<std::string> fingerprints_;
};

}  // namespace pgwhatif
