// From a report's counts to the work and the server that would print them. Its times are not used,
// but for the time of its reads, which tells whether they came from the page cache.
#pragma once

#include "importers/logs/vacuum_report.hpp"

namespace pgwhatif::importers {

struct ImpliedVacuum {
  TableOptions table{};  ///< With the reported sizes.
  VacuumWork work{};
  double cached_pages = 0;
  /// The settings that its WAL suggests.
  bool logs_hints = false;
  bool compresses = false;
};

ImpliedVacuum implied_by(const VacuumReport& report);

}  // namespace pgwhatif::importers
