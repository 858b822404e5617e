// Runs the steps of fit.hpp in order.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "importers/snapshot/fit.hpp"
#include "pgwhatif/scenario.hpp"

namespace pgwhatif::importers::snapshot {

struct FittedMix {
  std::vector<TableOptions> tables{};
  std::vector<TransactionOptions> transactions{};
  std::vector<std::pair<std::string, Origin>> origins{};  ///< Of the keys that were not measured.
  std::vector<std::pair<std::string, double>> hot_shares{};  ///< Of tables with many updates.
  std::optional<TableAge> age{};
  double maintenance_reads = 0;
  bool begins_uncounted =
      false;  ///< pg_stat_statements would have counted one that is not prepared.
  std::vector<std::string> notices{};
};

/// `statements` is empty if they cannot be trusted.
FittedMix fit_mix(const Counters& server, const Counters& statements, double transactions,
                  double connections);

}  // namespace pgwhatif::importers::snapshot
