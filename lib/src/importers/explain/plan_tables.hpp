// Which of a scenario's tables and indexes the names in a plan stand for.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "importers/explain/plan.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::importers {

/// The table of that name, or the partitioned one whose name it starts with. Null if there is none.
const TableOptions* find_relation(std::span<const TableOptions> tables, const std::string& schema,
                                  const std::string& relation);
/// The same for a node, whose alias may name the parent of a partition.
const TableOptions* find_relation(std::span<const TableOptions> tables, const PlanNode& node);
/// The system's own tables are small and cached, and are left out.
bool is_catalog(const PlanNode& node);

/// The name that a scan's index has on the table, where `relation` may be one of its partitions.
std::string parent_index_name(const TableOptions& table, const std::string& relation,
                              const std::string& index);
/// By its name, or else by the columns of the scan's condition. Null if there is none.
const IndexOptions* find_scanned_index(const TableOptions& table, const std::string& relation,
                                       const PlanNode& scan);
/// The index scans below a bitmap heap scan.
std::vector<const PlanNode*> bitmap_sources(const PlanNode& node);

/// Appends what the plans use and `tables` lacks, as far as plans show it. Returns the names.
std::vector<std::string> guess_missing_tables(std::span<const Execution> executions,
                                              std::vector<TableOptions>& tables);

}  // namespace pgwhatif::importers
