#include "scenario/tables.hpp"

#include <algorithm>
#include <cmath>

namespace pgwhatif {
namespace {

constexpr double page_size = 8192;
constexpr double page_header = 24;
constexpr double btree_special_space = 16;
constexpr double line_pointer = 4;
constexpr std::int64_t row_header = 24;
constexpr std::int64_t index_entry_header = 8;

double bytes_for(std::int64_t items, std::int64_t item_size, double room, int fillfactor) {
  const double slot = std::ceil(static_cast<double>(item_size) / 8) * 8 + line_pointer;
  const double per_page = std::max(1.0, std::floor(room * fillfactor / 100 / slot));
  return std::ceil(static_cast<double>(items) / per_page) * page_size;
}

}  // namespace

std::int64_t pgbench_scale_of(const DatasetOptions& dataset) {
  return dataset.pgbench_scale == 0 && dataset.tables.empty() ? 100 : dataset.pgbench_scale;
}

std::vector<TableOptions> tables_of(const DatasetOptions& dataset) {
  const std::int64_t scale = pgbench_scale_of(dataset);
  if (scale == 0) return dataset.tables;
  const auto keyed = [&](const std::string& name, const char* key, std::int64_t rows, Bytes width) {
    return TableOptions{.name = name,
                        .rows = rows * scale,
                        .row_width = width,
                        .fillfactor = dataset.fillfactor,
                        .indexes = {{.name = name + "_pkey", .column = key, .key_width{4}}}};
  };
  // The filler column is blank in accounts, and NULL in the others.
  std::vector<TableOptions> tables{keyed("pgbench_accounts", "aid", 100'000, {97}),
                                   keyed("pgbench_tellers", "tid", 10, {12}),
                                   keyed("pgbench_branches", "bid", 1, {8}),
                                   {.name = "pgbench_history", .row_width{24}}};
  tables.front().compression_ratio = 9;
  tables.insert(tables.end(), dataset.tables.begin(), dataset.tables.end());
  return tables;
}

double loaded_bytes(const TableOptions& table) {
  double bytes = bytes_for(table.rows, row_header + table.row_width.count, page_size - page_header,
                           table.fillfactor);
  for (const IndexOptions& index : table.indexes) {
    bytes += bytes_for(table.rows, index_entry_header + index.key_width.count,
                       page_size - page_header - btree_special_space, index.fillfactor);
  }
  return bytes;
}

double loaded_bytes(const DatasetOptions& dataset) {
  double bytes = 0;
  for (const TableOptions& table : tables_of(dataset)) bytes += loaded_bytes(table);
  return bytes;
}

}  // namespace pgwhatif
