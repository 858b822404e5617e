// How often each statement uses the pages of each relation, and whose misses are whose.
#pragma once

#include <vector>

#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {

enum class Spread : std::uint8_t {
  keyed,      ///< As the table's heat says.
  scattered,  ///< Anywhere.
  newest,     ///< Anywhere in the last partition.
  repeated,   ///< On a page that the transaction has just used.
  passing,    ///< Through a ring, which leaves the other buffers alone.
};

struct PageUse {
  const Statement* statement = nullptr;
  const Blocks* relation = nullptr;
  Spread spread = Spread::keyed;
  bool writes = false;
  double count = 0;
  double misses = 0;
};

/// Of heaps and of indexes' leaves. Pages that are being filled never miss, and are left out.
std::vector<PageUse> page_uses(const Statements& statements, const ObservedTables& tables,
                               double buffer_pages);

/// Scales the `misses` until they add up to each statement's and to each relation's, less its part
/// of `maintenance_reads`. Where both cannot hold, the relations' do.
void share_misses(std::vector<PageUse>& uses, const ObservedTables& tables,
                  double maintenance_reads);

}  // namespace pgwhatif::importers::snapshot
