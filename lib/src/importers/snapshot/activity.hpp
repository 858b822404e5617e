// What a server did between two snapshots, as plain counts.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "importers/json_node.hpp"

namespace pgwhatif::importers::snapshot {

inline constexpr double kPageBytes = 8192;

/// The same object in both snapshots.
struct Counters {
  JsonNode before{};
  JsonNode after{};

  Counters operator[](std::string_view key) const { return {before[key], after[key]}; }
  [[nodiscard]] double rise(std::string_view key) const {
    return after[key].number() - before[key].number();
  }
  /// The items of a list, paired by their member `id`.
  [[nodiscard]] std::vector<Counters> items(std::string_view id) const;
};

/// One relation, or several that are laid end to end.
struct Blocks {
  struct File {
    std::string id{};
    double pages = 0;
    double added_pages = 0;
  };

  std::vector<File> files{};
  double pages = 0;
  double hits = 0;
  double reads = 0;
  double maintenance = 0;  ///< In proportion to what VACUUM and ANALYZE may have read of it.

  [[nodiscard]] double used() const { return hits + reads; }
  void add(const Blocks& other);
};

struct IndexCounts {
  JsonNode definition{};
  std::string name{};
  Blocks blocks{};
  double rows = 0;  ///< Zero: unknown.
  double scans = 0;
  double newer_scans = 0;  ///< Of those, in the newer half of the partitions.
  double entries = 0;
  double fetched = 0;

  void add(const IndexCounts& other);
  [[nodiscard]] bool is(std::string_view method) const;
  /// The pages on the way to a leaf.
  [[nodiscard]] double depth() const;
};

struct PartitionCounts {
  double rows = 0;
  double scans = 0;
  double inserted = 0;
};

struct TableCounts {
  JsonNode definition{};  ///< Of the largest partition. Empty if unlike tables were merged.
  std::string schema{};
  std::string name{};
  std::vector<std::string> mentions{};  ///< The names by which statements know it.
  Blocks heap{};
  Blocks toast{};
  Blocks toast_index{};
  std::vector<IndexCounts> indexes{};
  std::vector<PartitionCounts> partitions{};  ///< Those that hold rows, the newest last.
  double rows = 0;
  double toast_scans = 0;  ///< These four are zero if they were not counted.
  double chunks_fetched = 0;
  double chunks_inserted = 0;
  double chunks_deleted = 0;
  double sequential_scans = 0;
  double sequential_rows = 0;
  double bitmap_rows = 0;
  double inserted = 0;
  double updated = 0;
  double updated_hot = 0;
  std::optional<double> updated_to_new_page{};  ///< Counted from version 16.
  double updated_before = 0;
  double updated_lately = 0;  ///< Of those, at most as many as have changed since the last ANALYZE.
  double deleted = 0;

  /// All but the indexes.
  void add(const TableCounts& other);
  [[nodiscard]] double blocks_used() const;
};

struct StatementCounts {
  JsonNode shape{};
  std::string kind{};
  std::vector<std::string> tables{};
  double calls = 0;
  double rows = 0;
  double blocks = 0;
  double reads = 0;
  double temporary_blocks = 0;
  double milliseconds = 0;
  std::set<std::string> planned_indexes{};  ///< By OID, if it has a plan.
};

std::vector<TableCounts> count_tables(const Counters& tables);
/// Those that were called.
std::vector<StatementCounts> count_statements(const Counters& statements);
/// From a capture's generic plans, and the `tables` of a snapshot.
void add_plans(std::vector<StatementCounts>& statements, const JsonNode& plans,
               const JsonNode& tables);

/// Folds partitions into their parents, and merges the least used tables if there are too many.
/// The largest comes first. `partitioned` is the snapshot's list, which old ones lack.
std::vector<TableCounts> fold_tables(std::vector<TableCounts> tables, const JsonNode& partitioned,
                                     const std::vector<StatementCounts>& statements,
                                     std::vector<std::string>& notices);

}  // namespace pgwhatif::importers::snapshot
