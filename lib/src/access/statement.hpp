// The one description of what a statement does: a small tree of plain nodes over relations, which
// go by position. To add a kind of node, list it in `Access` and give it a `demand_of` here, and
// state its page accesses in workload/walk.hpp. Leaving out either does not compile.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "access/keys.hpp"
#include "access/table_shape.hpp"

namespace pgwhatif::sim {

struct RowCount {
  std::int64_t exact = 1;
  double varying = 0;  ///< When not zero, the mean of a count that varies by key.

  [[nodiscard]] double mean() const { return varying > 0 ? varying : static_cast<double>(exact); }
  /// `fullness` is that of the partition in which they lie.
  [[nodiscard]] std::int64_t for_key(std::int64_t key, double fullness = 1) const {
    return varying > 0 ? Random(~key).poisson(varying * fullness) : exact;
  }
};

enum class RowChange : std::uint8_t { none, share_lock, lock, update, upsert, remove };

/// What is done to each row that is found.
struct RowWrite {
  RowChange change = RowChange::none;
  std::vector<int> changed_indexes{};
  double changes_share = 1;  ///< Of updates, those that do change these indexes' columns.
  int changed_bytes = 0;
  bool undone = false;  ///< Its transaction will roll back.
  bool bulk = false;    ///< One of a backfill's many deletes, which cost less each.

  [[nodiscard]] bool updates() const {
    return change == RowChange::update || change == RowChange::upsert;
  }
};

struct IndexSearch;
struct WorkArea;

/// How heap pages are asked for.
enum class HeapOrder : std::uint8_t { by_row, bitmap, sequential };

/// What one run of a node asks of its table, on average.
struct Demand {
  double rows = 0;                ///< Found or added, each of which drives `Node::each_row`.
  double new_rows = 0;            ///< Of those.
  double heap_pages = 0;          ///< Visited to find rows.
  int index = TableShape::kNone;  ///< Through which they are found one by one.
  const RowWrite* write = nullptr;
  const IndexSearch* search = nullptr;
  double searches = 0;  ///< Descents of its index.
  HeapOrder order = HeapOrder::by_row;
  bool copies = false;
  const WorkArea* area = nullptr;
};

/// One descent of an index in each partition, and the entries that follow.
struct IndexSearch {
  int index = 0;
  RowCount rows{};
  std::int64_t partitions = 1;

  [[nodiscard]] Demand demand(const TableShape& table, double searches = 1) const {
    searches *= static_cast<double>(partitions);
    return {.rows = searches * rows.mean(),
            .heap_pages = searches * table.indexes[index].heap_pages_of(rows.mean()),
            .search = this,
            .searches = searches,
            .order = HeapOrder::bitmap};
  }
};

struct IndexScan {
  IndexSearch search{};
  bool index_only = false;
  RowWrite write{};
};

inline Demand demand_of(const IndexScan& scan, const TableShape& table) {
  Demand demand = scan.search.demand(table);
  if (scan.index_only) demand.heap_pages = 0;
  demand.index = scan.search.index;
  demand.write = &scan.write;
  demand.order = HeapOrder::by_row;
  return demand;
}

/// Of a B-tree or GIN: every search first, and then the heap pages in order.
struct BitmapScan {
  IndexSearch search{};
  RowCount searches{};
};

inline Demand demand_of(const BitmapScan& scan, const TableShape& table) {
  return scan.search.demand(table, scan.searches.mean());
}

/// Of BRIN: the summaries, and every page of the ranges that may hold the rows.
struct BlockRangeScan {
  IndexSearch search{};
};

inline Demand demand_of(const BlockRangeScan& scan, const TableShape& table) {
  return scan.search.demand(table);
}

struct TableScan {
  std::optional<RowCount> limit{};  ///< In each partition, or in all if it visits all.
  std::int64_t partitions = 0;      ///< Zero: all.
};

inline Demand demand_of(const TableScan& scan, const TableShape& table) {
  const auto runs = static_cast<double>(std::max<std::int64_t>(scan.partitions, 1));
  auto rows = static_cast<double>(scan.partitions == 0 ? table.options.rows
                                                       : table.partitions.loaded_rows(0));
  if (scan.limit) rows = std::min(rows, scan.limit->mean());
  return {.rows = runs * rows,
          .heap_pages = runs * rows * table.pages_per_row,
          .order = HeapOrder::sequential};
}

struct Insert {
  RowCount rows{};
  bool copies = false;    ///< As COPY does: a record for each page, through a ring.
  bool restores = false;  ///< The rows get keys that have just been deleted.
  bool undone = false;
};

inline Demand demand_of(const Insert& insert, const TableShape& /*table*/) {
  return {.rows = insert.rows.mean(), .new_rows = insert.rows.mean(), .copies = insert.copies};
}

/// Rows that are found one by one in key order, or inserted if they are new.
struct KeyBatch {
  IndexScan each{};
  RowCount keys{};
  bool adjacent = false;
  double new_share = 0;
};

inline Demand demand_of(const KeyBatch& batch, const TableShape& table) {
  Demand demand = demand_of(batch.each, table);
  const double old_keys = batch.keys.mean() * (1 - batch.new_share);
  demand.new_rows = batch.keys.mean() - old_keys;
  demand.rows = demand.rows * old_keys + demand.new_rows;
  demand.heap_pages *= old_keys;
  demand.searches *= old_keys;
  return demand;
}

/// A sort or a hash table, which spills to temporary files when it outgrows its memory.
struct WorkArea {
  bool sorts = true;
  RowCount rows{};
  std::int64_t width = 0;
  std::int64_t probe_bytes = 0;
};

inline Demand demand_of(const WorkArea& area, const TableShape& /*table*/) {
  return {.rows = area.rows.mean(), .area = &area};
}

/// Nothing but the node's CPU time.
struct Compute {};

inline Demand demand_of(const Compute& /*compute*/, const TableShape& /*table*/) {
  return {.rows = 1};
}

using Access = std::variant<IndexScan, BitmapScan, BlockRangeScan, TableScan, Insert, KeyBatch,
                            WorkArea, Compute>;

enum class KeySource : std::uint8_t {
  none,
  drawn,        ///< From `keys`. In a loop over old rows, each of those always draws the same.
  earlier,      ///< The transaction's last on this table.
  outer_place,  ///< The outer row's key times `key_scale`, rounded down to whole `key_unit`s.
};

struct Node {
  Access access{};
  int table = 0;
  KeySource source = KeySource::none;
  Keys keys{};
  double key_scale = 1;
  std::int64_t key_unit = 1;
  double times = 1;
  Duration cpu{};
  std::vector<Node> each_row{};
  std::vector<Node> each_old_row{};  ///< These two serve TOAST and foreign keys.
  std::vector<Node> each_new_row{};
};

struct Statement {
  enum class Role : std::uint8_t { query, begin, commit, rollback, sleep };

  Role role = Role::query;
  Duration time{};  ///< The client's pause, or further CPU time.
  std::vector<Node> nodes{};
  int tables_planned = 0;
  bool changes_rows = false;
};

}  // namespace pgwhatif::sim
