// A table's past, computed instead of simulated: the same page rules, applied with no I/O.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "pgwhatif/options/start.hpp"
#include "postgres/table.hpp"

namespace pgwhatif::sim {

struct PastUpdates {
  /// The mean number of updates of a row, by its place in the table, from 0 to 1.
  std::function<double(double)> per_row;
  double hot_share = 1;          ///< The share that change no indexed column.
  double read_share = 0;         ///< Of the visits to a page, those that change nothing.
  double vacuumed_at_share = 0;  ///< A vacuum came whenever this share of the rows was dead.
  /// By index, the searches through it for each update. They kill the dead entries that they meet.
  std::vector<double> searches{1};
};

/// Updates enough for nearly every row to have had one, after which a page's layout is settled.
inline constexpr double kUpdatesToSettle = 5;

/// Leaves a freshly loaded table as these updates would have.
void age(Table& table, const PastUpdates& past, Random random);

/// Leaves a TOAST table as updates of `count` values would have. `draw` gives a value's first
/// chunk.
void replace_values(BufferPool& pool, Table& toast, std::int64_t count, std::int64_t chunks,
                    const std::function<std::int64_t()>& draw);

/// Leaves a table as one committed UPDATE or DELETE would have.
void kill_rows(BufferPool& pool, Table& table, const DeadRowOptions& options, Random random);

}  // namespace pgwhatif::sim
