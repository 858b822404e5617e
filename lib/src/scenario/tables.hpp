// The tables that a data set stands for, and about how large they are.
#pragma once

#include <cstdint>
#include <vector>

#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif {

/// The scale in force: a data set without tables is pgbench's at scale 100.
std::int64_t pgbench_scale_of(const DatasetOptions& dataset);

/// pgbench's, if any, and then the scenario's own.
std::vector<TableOptions> tables_of(const DatasetOptions& dataset);

/// Heap and index leaves when freshly loaded.
double loaded_bytes(const TableOptions& table);
double loaded_bytes(const DatasetOptions& dataset);

}  // namespace pgwhatif
