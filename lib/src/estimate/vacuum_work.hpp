// VACUUM's three phases as amounts of work.
#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "access/vacuum_rules.hpp"
#include "estimate/steady_state.hpp"

namespace pgwhatif::estimation {

/// What a pass finds in a table.
struct Garbage {
  double pages = 1;     ///< Over which it is spread,
  double dirty = 0;     ///< and those of them that have any.
  double items = 0;     ///< That indexes point to.
  double pruned = 0;    ///< Versions that go without a trace.
  double appended = 0;  ///< Pages of new rows.
  bool at_random = true;
  double cached = 0;     ///< The share of the table's pages that need no device.
  double run_pages = 0;  ///< Beside `pages`: read in a row, whatever they hold.
  double run_dirty = 0;
  double frozen = 0;                   ///< Of those.
  double changed_share = 1;            ///< Of the dirty pages, those that the scan changes,
  double item_share = 1;               ///< and those that have items.
  std::optional<double> leaf_share{};  ///< Of the indexes' leaves, those that change.

  [[nodiscard]] double item_pages() const { return (dirty + run_dirty - frozen) * item_share; }
};

/// Pages that are read, or dirtied, lie in runs of the given length.
struct Sweep {
  double read = 0;
  double read_run = HUGE_VAL;
  double uncached = 0;
  double dirtied = 0;
  double dirtied_run = HUGE_VAL;
  double images = 0;
  double wal_bytes = 0;
  double cpu_s = 0;
  double processes = 1;  ///< At work, on average.
};

struct Sweeps {
  std::array<Sweep, 3> phases{};  ///< The scan, the indexes, and the heap again.
  double index_passes = 0;
};

/// As `start` and the options leave a table, or its TOAST, for the VACUUM that the scenario times.
Garbage garbage_at_start(const Scenario& scenario, const sim::TableShapes& tables, int number);

Sweeps sweeps_of(const Garbage& found, int number, const Scenario& scenario,
                 const Database& database, const sim::VacuumOrder& order, double cache_pages);

DeviceUse use_of(const Sweep& sweep, const DeviceOptions& device);

}  // namespace pgwhatif::estimation
