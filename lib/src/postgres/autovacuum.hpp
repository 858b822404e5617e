// The autovacuum launcher and its workers, for one database: relation_needs_vacanalyze, and the
// sharing of one cost limit.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "postgres/table.hpp"
#include "postgres/vacuum.hpp"

namespace pgwhatif::sim {

struct AutovacuumRun {
  VacuumResult result;
  double progress = 1;
};

class Autovacuum {
 public:
  Autovacuum(Cpu& cpu, const StorageContext& context, std::deque<Table>& tables, Random random);

  /// The first worker starts after `delay`.
  void start(Duration delay);
  /// The dead rows at which a table is vacuumed, over all of its partitions.
  [[nodiscard]] double threshold(const Table& table) const;
  /// The latest runs, those under way included, with times counted from `origin`.
  [[nodiscard]] std::vector<AutovacuumRun> runs(Time origin) const;
  /// Of all its runs since the statistics were reset.
  [[nodiscard]] std::optional<AutovacuumRun> longest_run(const Table& table) const;
  void reset_statistics() { longest_.clear(); }

 private:
  struct Worker : Backend {
    using Backend::Backend;
    std::optional<Vacuum> vacuum;
    bool vacuuming = false;

    [[nodiscard]] VacuumResult report(Time origin) const;
  };

  Task<> launch(Backend& self, Duration delay);
  Task<> work(Worker& self);
  [[nodiscard]] double xid_age(const PartitionActivity& activity) const;
  [[nodiscard]] bool needs_vacuum(const Table& table, std::int64_t partition) const;
  [[nodiscard]] bool needs_analyze(const Table& table, std::int64_t partition) const;
  VacuumSettings settings_for(const Table& table, std::int64_t partition);
  Task<> visit(Worker& self, Table& table, std::int64_t partition);

  const StorageContext& context_;
  const PostgresOptions& options_;
  std::deque<Table>& tables_;
  Random random_;
  int sharing_workers_ = 0;
  std::deque<VacuumResult> finished_;
  std::map<std::string, VacuumResult> longest_;
  Backend launcher_;
  std::deque<Worker> workers_;
};

}  // namespace pgwhatif::sim
