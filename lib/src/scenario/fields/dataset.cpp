#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {
namespace {

Fields index_fields(IndexOptions& index) {
  return {
      {"name", &index.name, "Unique within the table."},
      {"column", &index.column,
       "The leading column, by which a script's statements find the index."},
      {"key_width", &index.key_width, "Of the indexed columns.", {1, 2700}},
      {"fillfactor", &index.fillfactor, "How full a leaf is when built.", {10, 100}},
      {"order", choice(index.order, "sequential random"),
       "`sequential` for a serial key or timestamp, `random` for a UUID."},
  };
}

Fields autovacuum_fields(TableAutovacuum& autovacuum) {
  return {
      {"enabled", &autovacuum.enabled, "Whether autovacuum visits the table."},
      {"vacuum_threshold", &autovacuum.vacuum_threshold, "In place of the server's setting.",
       any_count},
      {"vacuum_scale_factor",
       &autovacuum.vacuum_scale_factor,
       "In place of the server's setting.",
       {0, 100}},
      {"vacuum_cost_delay",
       &autovacuum.vacuum_cost_delay,
       "In place of the server's setting.",
       {0, 0.1}},
      {"vacuum_cost_limit",
       &autovacuum.vacuum_cost_limit,
       "In place of the server's setting.",
       {1, 10'000}},
  };
}

Fields table_fields(TableOptions& options) {
  return {
      {"name", &options.name, "By which operations and scripts find it."},
      {"rows", &options.rows, "Live rows at the start.", any_count},
      {"row_width",
       &options.row_width,
       "Column data, without the 24-byte header. TOAST is not modelled.",
       {1, 8136}},
      {"fillfactor", &options.fillfactor, "How full a page is when loaded.", {10, 100}},
      {"compression_ratio",
       &options.compression_ratio,
       "Of a heap page under lz4, for `wal_compression`.",
       {1, 100}},
      {"autovacuum", table<autovacuum_fields>(options.autovacuum),
       "The table's own storage parameters."},
      {"indexes",
       list<index_fields>(options.indexes),
       "B-trees. An operation uses the first unless it names another.",
       {0, 1000}},
  };
}

}  // namespace

Fields dataset_fields(DatasetOptions& dataset) {
  return {
      {"pgbench_scale",
       &dataset.pgbench_scale,
       "When not zero, pgbench's four tables come before `tables`. With neither, 100.",
       {0, 3e7}},
      {"fillfactor", &dataset.fillfactor, "Of pgbench's tables.", {10, 100}},
      {"frozen", &dataset.frozen, "Loaded with COPY FREEZE; otherwise only all-visible."},
      {"tables", list<table_fields>(dataset.tables), "Tables of your own.", {0, 200}},
  };
}

}  // namespace pgwhatif::schema
