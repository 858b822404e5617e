#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {
namespace {

Fields heat_fields(HeatClass& heat) {
  return {
      {"pages", &heat.pages, "Its share of the pages.", {1e-12, 1}},
      {"reads", &heat.reads, "Its share of the reads.", share},
      {"writes", &heat.writes, "Its share of the writes.", share},
      {"start", &heat.start, "Where its extent begins, as a share of the pages. `none`: scattered.",
       share},
  };
}

Field heat_field(std::vector<HeatClass>& heat) {
  return {"heat",
          list<heat_fields>(heat),
          "The popularity of its pages. Reads and writes that no class gets are uniform.",
          {0, 256}};
}

Fields toast_fields(ToastOptions& toast) {
  return {
      {"share", &toast.share, "The share of the rows that have such values.", share},
      {"width", &toast.width, "Of one such row's values, after compression.", {1, gib}},
      shrinking({"replaced",
                 &toast.replaced,
                 "Values that updates have left dead since the last VACUUM.",
                 {0, 1e7}}),
  };
}

Fields foreign_key_fields(ForeignKeyOptions& key) {
  return {
      {"table", &key.table, "The table that it refers to."},
      {"index", &key.index, "Of that table. Empty: its first."},
      {"column", &key.column, "The referring column, by which a script's values choose the row."},
      {"keys", table<key_fields>(key.keys), "The rows that new rows refer to."},
  };
}

Fields index_fields(IndexOptions& index) {
  return {
      {"name", &index.name, "Unique within the table."},
      {"column", &index.column,
       "By which a script's statements find the index. Several go between commas."},
      {"method", choice(index.method, "btree gin brin"), "As in CREATE INDEX ... USING."},
      {"key_width", &index.key_width, "Of the indexed columns.", {1, 2700}},
      {"fillfactor", &index.fillfactor, "How full a leaf is when built.", {10, 100}},
      {"order", choice(index.order, "sequential random"),
       "`sequential` for a serial key or timestamp, `random` for a UUID."},
      {"correlation",
       &index.correlation,
       "Of the leading column, as in `pg_stats`, in place of `order`.",
       {-1, 1}},
      {"rows_per_value",
       &index.rows_per_value,
       "Rows that share a value of the leading column, within one partition.",
       {1, 1e13}},
      {"value_span",
       &index.value_span,
       "The share of a partition over which one value's rows lie, in a random order.",
       {1e-12, 1}},
      {"deduplicated", &index.deduplicated,
       "Those rows have equal keys, which a B-tree stores once."},
      {"keys_per_row", &index.keys_per_row, "GIN: the elements or words of a row.", {0.01, 1e5}},
      {"pages_per_range", &index.pages_per_range, "BRIN: heap pages in one summary.", {1, 131'072}},
      {"row_share", &index.row_share, "A partial index holds this share of the rows: the newest.",
       share},
      {"inserted_share", &index.inserted_share,
       "The share of new rows that enter it. `none`: `row_share`.", share},
      {"updated_share", &index.updated_share,
       "The share of updated rows that are then in it. `none`: `row_share`.", share},
      heat_field(index.heat),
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
      {"vacuum_insert_threshold",
       &autovacuum.vacuum_insert_threshold,
       "In place of the server's setting. -1: never.",
       {-1, any_count.maximum}},
      {"vacuum_insert_scale_factor",
       &autovacuum.vacuum_insert_scale_factor,
       "In place of the server's setting.",
       {0, 100}},
      {"analyze_threshold", &autovacuum.analyze_threshold, "In place of the server's setting.",
       any_count},
      {"analyze_scale_factor",
       &autovacuum.analyze_scale_factor,
       "In place of the server's setting.",
       {0, 100}},
      {"vacuum_max_threshold",
       &autovacuum.vacuum_max_threshold,
       "In place of the server's setting. -1: no cap.",
       {-1, any_count.maximum}},
      {"freeze_min_age",
       &autovacuum.freeze_min_age,
       "In place of `vacuum_freeze_min_age`.",
       {0, 1e9}},
      {"freeze_table_age",
       &autovacuum.freeze_table_age,
       "In place of `vacuum_freeze_table_age`.",
       {0, 2e9}},
      {"freeze_max_age",
       &autovacuum.freeze_max_age,
       "In place of the server's setting, if it is lower.",
       {1e5, 2e9}},
  };
}

Fields table_fields(TableOptions& options) {
  return {
      {"name", &options.name, "By which operations and scripts find it."},
      {"rows", &options.rows, "Live rows at the start.", any_count},
      {"row_width",
       &options.row_width,
       "Column data, without the 24-byte header or what is in TOAST.",
       {1, 8136}},
      {"row_width_deviation",
       &options.row_width_deviation,
       "The standard deviation, for rows of mixed widths.",
       {0, 4000}},
      {"unlogged", &options.unlogged, "Its changes write no WAL, and checkpoints pass it by."},
      {"partitions",
       &options.partitions,
       "By range, in order of insertion. A fraction is a newest one that is still filling.",
       {1, 1e5}},
      {"fillfactor", &options.fillfactor, "How full a page is when loaded.", {10, 100}},
      {"compression_ratio",
       &options.compression_ratio,
       "Of a heap page under lz4, for `wal_compression`.",
       {1, 100}},
      {"xid_age", &options.xid_age, "`age(relfrozenxid)`.", any_xid_age},
      {"unfrozen_share", &options.unfrozen_share,
       "Of its pages, the newest. `none`: all if it has an `xid_age`, or else by `dataset.frozen`.",
       share},
      {"autovacuum", table<autovacuum_fields>(options.autovacuum),
       "The table's own storage parameters."},
      {"toast", table<toast_fields>(options.toast), "Values that are stored out of line."},
      {"foreign_keys",
       list<foreign_key_fields>(options.foreign_keys),
       "Each new row locks the rows that it refers to.",
       {0, 100}},
      heat_field(options.heat),
      {"indexes",
       list<index_fields>(options.indexes),
       "An operation uses the first unless it names another.",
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
