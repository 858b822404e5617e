// What each type of transaction asks for, before any cache has answered: read from the statements'
// demands, with no keys drawn.
#pragma once

#include <cstdint>
#include <vector>

#include "access/bands.hpp"
#include "access/mix.hpp"
#include "pgwhatif/scenario.hpp"

namespace pgwhatif::estimation {

/// A heap, an index's leaves, or the level above them.
struct Relation {
  double pages = 1;
  double image_bytes = 0;  ///< Zero if its pages are never imaged.
  bool heap = false;
  bool logged = true;
};

/// The scenario's tables, and where their relations lie in one list.
struct Database {
  explicit Database(const Scenario& scenario);

  [[nodiscard]] int heap_of(int table) const { return first_relation[table]; }
  [[nodiscard]] int leaves_of(int table, int index) const { return heap_of(table) + 1 + 2 * index; }
  [[nodiscard]] int inner_of(int table, int index) const { return leaves_of(table, index) + 1; }
  [[nodiscard]] double pages() const;

  sim::TableShapes tables;
  std::vector<Relation> relations;
  std::vector<int> first_relation;
};

/// Pages of one relation that a transaction wants.
struct Visit {
  int relation = 0;
  sim::Bands bands{};
  bool scattered = false;  ///< Pages that are neighbours in `bands` are not so on disk.
  double uses = 0;         ///< Occasions. A page that the transaction has just had is none.
  double pins = 0;
  double changes = 0;
  double run_pages = 1;  ///< That are wanted in a row.
  sim::HeapOrder order = sim::HeapOrder::by_row;
};

struct RowChanges {
  double inserted = 0;
  double updated = 0;
  double deleted = 0;
  double unchained = 0;  ///< Of the updates, those that were not HOT.
};

struct HeldLocks {
  int table = 0;
  double rows = 0;
  sim::Collisions collisions{};
  double held_share = 0;  ///< Of the transaction's statements, those that come after.
};

/// Of one transaction. CPU time is on a core of speed 1.
struct Work {
  int group = 0;     ///< Of clients: the workload's own, then each pool.
  double share = 0;  ///< Of that group's transactions.
  double cpu_s = 0;
  double client_s = 0;
  double client_cpu_s = 0;
  double client_waits = 0;
  double commits = 0;  ///< That wait for WAL.
  double wal_bytes = 0;
  double wal_records = 0;
  double buffer_pins = 0;
  double new_pages = 0;
  double temp_pages = 0;
  std::vector<Visit> visits{};
  std::vector<RowChanges> tables{};
  std::vector<HeldLocks> locks{};
};

/// A table's row updates before the time that is estimated, and within it.
struct Updates {
  double before = 0;
  double during = 0;
};

Work work_of(const sim::TransactionType& type, const WorkloadOptions& clients,
             const Scenario& scenario, const Database& database,
             const std::vector<Updates>& updates);

}  // namespace pgwhatif::estimation
