// The standbys and archives that a plan may put behind a primary.
#pragma once

#include <string>
#include <vector>

#include "pgwhatif/plan.hpp"

namespace pgwhatif::planning {

struct Protection {
  std::string name{};  ///< To end a candidate's name with. Empty for a lone server.
  Overrides changes{};
  int servers = 1;  ///< All alike.
  double archived_gib = 0;
  bool for_durable = false;    ///< Worth trying on volumes that outlive their host.
  bool for_ephemeral = false;  ///< And on those that do not.
};

/// The scenario's own if it has any, and otherwise those that might meet the targets.
std::vector<Protection> protections_for(const Scenario& scenario, const Targets& targets);

}  // namespace pgwhatif::planning
