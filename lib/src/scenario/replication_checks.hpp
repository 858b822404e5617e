#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

/// Throws KeyError where [replication] does not fit together, or with the rest of the scenario.
void check_replication(const Scenario& scenario);

}  // namespace pgwhatif
