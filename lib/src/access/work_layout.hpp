// Where the work of a VACUUM's report lies. A report gives only counts, but those of the pages with
// work and of the pages scanned tell how far they are apart: some lie at random all over the table,
// and the rest in one run at its end, all of which is read.
#pragma once

#include <cstdint>

#include "access/table_shape.hpp"
#include "pgwhatif/options/maintenance.hpp"

namespace pgwhatif::sim {

/// Of pages among which a share `density` have work at random, the share that is read.
double scanned_share(double density);

struct WorkLayout {
  WorkLayout(const VacuumWork& work, std::int64_t table_pages);

  std::int64_t pruned_item_pages;  ///< Those of `dead_item_pages` that the scan changes.
  std::int64_t pages_with_work;
  std::int64_t run_pages = 0;
  std::int64_t work_in_run = 0;
};

/// One of so many `parts` of the work, within what the table can hold.
VacuumWork work_within(const TableShape& table, VacuumWork work, int parts = 1);

/// Of so many leaves, those with any of so many entries that lie at random.
double leaves_hit(double leaves, double entries);
/// Whether so small a `share` of the leaves, with so many entries to a leaf, must be neighbours.
inline bool lie_in_a_row(double share, double entries_per_leaf) {
  constexpr double kChosenShareOfChance = 0.7;
  return share < kChosenShareOfChance * leaves_hit(1, entries_per_leaf);
}

}  // namespace pgwhatif::sim
