#pragma once

#include <functional>

#include "pgwhatif/simulate.hpp"

namespace pgwhatif::sim {

struct Purpose {
  /// Gives a miniature its full-size figures, before they are put into words.
  std::function<void(Result&)> enlarge{};
  bool tail_must_settle = true;       ///< In a sustained run.
  std::int64_t pages_per_extent = 0;  ///< As StorageContext has it.
  int parts = 1;                      ///< As JobSetup has it,
  double xids_per_s = 0;              ///< and this too.
};

/// The scenario as it stands. If it is sustained, `workload.duration` is the expected cycle.
Result run_once(const Scenario& scenario, const RunControl& control, const Purpose& purpose = {});

}  // namespace pgwhatif::sim
