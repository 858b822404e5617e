// Runs the steps of fit.hpp in order.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "importers/snapshot/fit.hpp"
#include "pgwhatif/scenario.hpp"

namespace pgwhatif::importers::snapshot {

/// The records that only a capture has.
struct Samples {
  JsonNode heat{};
  JsonNode plans{};
  double commits_per_s = 0;  ///< While the load ran. Zero: as the snapshots say.
  double connections = 0;
};

struct FittedMix {
  std::vector<TableOptions> tables{};
  std::vector<TransactionOptions> transactions{};
  std::vector<std::pair<std::string, Origin>> origins{};  ///< Of the keys that were not measured.
  std::vector<std::pair<std::string, double>> hot_shares{};  ///< Of tables with many updates.
  std::optional<TableAge> age{};
  double maintenance_reads = 0;
  /// The clients' misses in shared buffers, by a relation's name in a result's metrics.
  std::map<std::string, double> misses{};
  std::vector<analytic::PageClass> page_classes{};
  double statement_ms = 0;  ///< What pg_stat_statements counted in all.
  double statement_calls = 0;
  bool begins_uncounted =
      false;  ///< pg_stat_statements would have counted one that is not prepared.
  std::vector<std::string> notices{};
};

/// `statements` is empty if they cannot be trusted.
FittedMix fit_mix(const Counters& server, const Counters& statements, const Samples& samples,
                  double transactions, double connections);

}  // namespace pgwhatif::importers::snapshot
