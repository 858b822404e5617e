// How the values of tables and indexes fit together. All of these throw KeyError.
#pragma once

#include <string>
#include <vector>

#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif {

void check_tables(const DatasetOptions& dataset);
/// The last `own` of the tables are the scenario's own.
void check_foreign_keys(const std::vector<TableOptions>& tables, std::size_t own);
void check_keys(const KeyOptions& keys, const std::string& key);

/// An empty name is the largest table's, or the first index's. `key` is what gave the name.
const TableOptions& find_table(const std::vector<TableOptions>& tables, const std::string& name,
                               const std::string& key);
const IndexOptions& find_index(const TableOptions& table, const std::string& name,
                               const std::string& key);

}  // namespace pgwhatif
