// [dataset] and [[dataset.tables]].
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgwhatif/units.hpp"

namespace pgwhatif {

/// How an index's order relates to the order in which rows were inserted.
enum class IndexOrder : std::uint8_t {
  sequential,  ///< A serial key or a timestamp: new entries go to the right edge.
  random,      ///< A UUID or a foreign key: neighbours in the index are far apart in the heap.
};

struct IndexOptions {
  std::string name{};
  std::string column{};  ///< The leading column, by which a script's statements find the index.
  Bytes key_width{8};
  int fillfactor = 90;
  IndexOrder order = IndexOrder::sequential;
};

/// A table's storage parameters, which override the server's settings.
struct TableAutovacuum {
  bool enabled = true;
  std::optional<std::int64_t> vacuum_threshold{};
  std::optional<double> vacuum_scale_factor{};
  std::optional<Duration> vacuum_cost_delay{};
  std::optional<int> vacuum_cost_limit{};
};

struct TableOptions {
  std::string name{};
  std::int64_t rows = 0;
  Bytes row_width{100};  ///< Column data, without the 24-byte row header.
  int fillfactor = 100;
  double compression_ratio = 2;  ///< Of a heap page under lz4, for `wal_compression`.
  std::vector<IndexOptions> indexes{};
  TableAutovacuum autovacuum{};
};

struct DatasetOptions {
  std::int64_t pgbench_scale = 0;  ///< When not zero, pgbench's four tables come before `tables`.
  int fillfactor = 100;            ///< Of pgbench's tables.
  bool frozen = true;              ///< Loaded with COPY FREEZE; otherwise only all-visible.
  std::vector<TableOptions> tables{};
};

}  // namespace pgwhatif
