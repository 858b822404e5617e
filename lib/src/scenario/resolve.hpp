// From a scenario as people write it to one that the model can run.
#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

/// Checks every value and how the values fit together, and throws InputError. In the copy that it
/// returns, pgbench's tables are in `dataset.tables` (and `pgbench_scale` is zero), there is at
/// least one table and one transaction, every operation on a table names it, and every name of a
/// table or index exists or is empty.
Scenario resolve(const Scenario& scenario);

/// Throws InputError if the table cannot hold them.
void check_dead_rows(const DeadRowOptions& dead, const std::vector<TableOptions>& tables);

}  // namespace pgwhatif
