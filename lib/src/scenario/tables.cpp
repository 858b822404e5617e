#include "scenario/tables.hpp"

#include "access/table_shape.hpp"

namespace pgwhatif {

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
  return static_cast<double>(sim::loaded_pages(table)) * sim::kPageSize;
}

double loaded_bytes(const DatasetOptions& dataset) {
  double bytes = 0;
  for (const TableOptions& table : tables_of(dataset)) bytes += loaded_bytes(table);
  return bytes;
}

}  // namespace pgwhatif
