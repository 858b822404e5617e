// [dataset] and [[dataset.tables]].
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgwhatif/options/workload.hpp"
#include "pgwhatif/units.hpp"

namespace pgwhatif {

/// How an index's order relates to the order in which rows were inserted.
enum class IndexOrder : std::uint8_t {
  sequential,  ///< A serial key or a timestamp: new entries go to the right edge.
  random,      ///< A UUID or a foreign key: neighbours in the index are far apart in the heap.
};

enum class IndexMethod : std::uint8_t { btree, gin, brin };

/// A share of a relation's pages, and the share of its reads and of its writes that they get.
struct HeatClass {
  double pages = 1;
  double reads = 0;
  double writes = 0;
  std::optional<double> start{};  ///< Where its extent begins, as a share. Empty: scattered.
};

struct IndexOptions {
  std::string name{};
  std::string column{};  ///< By which a script's statements find it. Several go between commas.
  Bytes key_width{8};
  int fillfactor = 90;
  IndexOrder order = IndexOrder::sequential;
  IndexMethod method = IndexMethod::btree;
  std::optional<double> correlation{};  ///< As in pg_stats, in place of `order`.
  double rows_per_value = 1;            ///< Of the leading column, within one partition.
  double value_span = 1;      ///< The share of a partition over which one value's rows lie.
  bool deduplicated = false;  ///< Those rows have equal keys, which a B-tree stores once.
  double keys_per_row = 1;    ///< GIN.
  int pages_per_range = 128;  ///< BRIN.
  double row_share = 1;       ///< A partial index holds this share of the rows: the newest.
  std::optional<double> inserted_share{};  ///< Of new rows. Empty: `row_share`.
  std::optional<double> updated_share{};   ///< Of updated rows. Empty: `row_share`.
  std::vector<HeatClass> heat{};
};

/// A table's storage parameters, which override the server's settings.
struct TableAutovacuum {
  bool enabled = true;
  std::optional<std::int64_t> vacuum_threshold{};
  std::optional<double> vacuum_scale_factor{};
  std::optional<Duration> vacuum_cost_delay{};
  std::optional<int> vacuum_cost_limit{};
  std::optional<std::int64_t> vacuum_insert_threshold{};  ///< -1: inserts never bring a vacuum.
  std::optional<double> vacuum_insert_scale_factor{};
  std::optional<std::int64_t> analyze_threshold{};
  std::optional<double> analyze_scale_factor{};
  std::optional<std::int64_t> vacuum_max_threshold{};  ///< -1: no cap.
  std::optional<std::int64_t> freeze_min_age{};
  std::optional<std::int64_t> freeze_table_age{};
  std::optional<std::int64_t> freeze_max_age{};
};

/// Values that are stored out of line.
struct ToastOptions {
  double share = 0;            ///< Of the rows.
  Bytes width = kibibytes(4);  ///< Of such a row's values, after compression.
  std::int64_t replaced = 0;   ///< Values that updates have left dead since the last VACUUM.
};

/// Each new row locks the row that it refers to.
struct ForeignKeyOptions {
  std::string table{};
  std::string index{};   ///< Of that table. Empty: its first.
  std::string column{};  ///< The referring column, by which a script's values choose the row.
  KeyOptions keys{};
};

struct TableOptions {
  std::string name{};
  std::int64_t rows = 0;
  Bytes row_width{100};  ///< Column data, without the 24-byte row header.
  int fillfactor = 100;
  double compression_ratio = 2;  ///< Of a heap page under lz4, for `wal_compression`.
  std::vector<IndexOptions> indexes{};
  TableAutovacuum autovacuum{};
  Bytes row_width_deviation{};  ///< The standard deviation of rows of mixed widths.
  bool unlogged = false;
  double partitions = 1;  ///< By range, in order of insertion. A fraction is one still filling.
  ToastOptions toast{};
  std::vector<ForeignKeyOptions> foreign_keys{};
  std::vector<HeatClass> heat{};  ///< Followed by every operation whose keys are uniform.
  std::int64_t xid_age = 0;       ///< age(relfrozenxid).
  /// Of its pages, the newest. Empty: all if it has an `xid_age`, or else as `dataset.frozen` says.
  std::optional<double> unfrozen_share{};
};

struct DatasetOptions {
  std::int64_t pgbench_scale = 0;  ///< When not zero, pgbench's four tables come before `tables`.
  int fillfactor = 100;            ///< Of pgbench's tables.
  bool frozen = true;              ///< Loaded with COPY FREEZE; otherwise only all-visible.
  std::vector<TableOptions> tables{};
};

}  // namespace pgwhatif
