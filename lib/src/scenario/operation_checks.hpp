// How the values of a mix's operations fit together, and with the tables.
#pragma once

#include <string>
#include <vector>

#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif {

/// Throws KeyError. Gives each transaction a name, and each operation on a table that table's.
void resolve_transactions(std::vector<TransactionOptions>& transactions,
                          const std::vector<TableOptions>& tables, const std::string& list_key);

}  // namespace pgwhatif
