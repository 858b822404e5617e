#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {
namespace {

Field under_load_field(bool& under_load) {
  return {"under_load", &under_load, "The workload's clients run beside it."};
}

Fields vacuum_work_fields(VacuumWork& work) {
  return {
      {"scanned_pages", &work.scanned_pages,
       "Heap pages that it reads. Zero: as if the rest lay at random.", any_count},
      {"changed_pages", &work.changed_pages, "Those that it prunes, freezes or sets all-visible.",
       any_count},
      {"frozen_pages", &work.frozen_pages, "Those of them that it freezes.", any_count},
      {"dead_rows", &work.dead_rows, "Row versions that it prunes.", any_count},
      {"dead_items", &work.dead_items, "Dead item identifiers, which indexes point to.", any_count},
      {"dead_item_pages", &work.dead_item_pages, "Heap pages that have those.", any_count},
      {"changed_index_pages", &work.changed_index_pages,
       "Index pages with entries for those. Zero: as if they lay at random.", any_count},
      {"unremovable_rows", &work.unremovable_rows,
       "Those of the table's `rows` that are dead, but that a snapshot still needs.", any_count},
      {"empty_pages", &work.empty_pages, "Pages at the table's end that it leaves empty.",
       any_count},
      {"cached_share", &work.cached_share, "Of the pages that it needs, those in shared buffers.",
       share},
      {"dirty_share", &work.dirty_share, "Of those, the ones that are dirty already.", share},
      {"imaged_share", &work.imaged_share,
       "Of the pages that it changes, those with a full-page image since the checkpoint.", share},
      {"in_page_cache", &work.in_page_cache, "The other pages are in the page cache, if they fit."},
  };
}

}  // namespace

Fields vacuum_fields(VacuumOptions& vacuum) {
  return {
      {"table", &vacuum.table, "The table to vacuum. Empty: the largest."},
      {"started_by", choice(vacuum.started_by, "user autovacuum wraparound"),
       "The last two run with autovacuum's settings; `wraparound` once the table's age forces it."},
      {"freeze", &vacuum.freeze, "VACUUM (FREEZE)."},
      {"parallel",
       &vacuum.parallel,
       "VACUUM (PARALLEL n). `none`: as many workers as it can use.",
       {0, 1024}},
      {"index_cleanup", choice(vacuum.index_cleanup, "auto on off"), "VACUUM (INDEX_CLEANUP)."},
      {"process_toast", &vacuum.process_toast, "VACUUM (PROCESS_TOAST)."},
      {"truncate", &vacuum.truncate, "VACUUM (TRUNCATE)."},
      {"xids_per_second",
       &vacuum.xids_per_second,
       "How fast the server uses transaction IDs. `none`: one for each transaction that writes.",
       {0, 1e7}},
      under_load_field(vacuum.under_load),
      {"finds", table<vacuum_work_fields>(vacuum.finds),
       "Its work, in the terms of its report. It comes on top of what `start` leaves."},
  };
}

Fields create_index_fields(CreateIndexOptions& index) {
  return {
      {"table", &index.table, "Empty: the largest."},
      {"reindex", &index.reindex, "REINDEX of this index of the table, in place of the next four."},
      {"key_width", &index.key_width, "Of the indexed columns.", {1, 2700}},
      {"order", choice(index.order, "sequential random"),
       "`sequential` if the table is in the key's order already."},
      {"rows_per_value",
       &index.rows_per_value,
       "Rows that share a key, which is then stored once.",
       {1, 1e13}},
      {"row_share", &index.row_share, "The share of the rows that a partial index holds.", share},
      {"concurrently", &index.concurrently, "Scans the table twice, and blocks nobody."},
      under_load_field(index.under_load),
  };
}

Fields backfill_fields(BackfillOptions& backfill) {
  return {
      {"table", &backfill.table, "Empty: the largest."},
      {"index", &backfill.index, "Each batch is a range of this index. Empty: the table's first."},
      {"statement", choice(backfill.statement, "update delete"), "What is done to each row."},
      {"rows", &backfill.rows, "How many, from the first key. Zero: all.", any_count},
      {"batch_rows", &backfill.batch_rows, "Rows in one transaction.", {1, 1e13}},
      {"pause", &backfill.pause, "Between two batches.", up_to_an_hour},
      {"changes_index", &backfill.changes_index, "The update changes this index's column."},
      {"changed_bytes",
       &backfill.changed_bytes,
       "From the first byte of a row that differs to the last.",
       {0, 8136}},
      under_load_field(backfill.under_load),
  };
}

Fields rewrite_fields(RewriteOptions& rewrite) {
  return {
      {"table", &rewrite.table, "Empty: the largest."},
      {"method", choice(rewrite.method, "vacuum_full pg_repack"),
       "`vacuum_full` blocks the table throughout."},
      {"bloat",
       &rewrite.bloat,
       "The share of the table and its indexes, as described, that is free space.",
       {0, 0.99}},
      under_load_field(rewrite.under_load),
  };
}

Fields decode_fields(DecodeOptions& decode) {
  return {
      {"enabled", &decode.enabled,
       "Decodes beside the workload. `measure = \"decode\"` needs no switch."},
      {"backlog_transactions", &decode.backlog_transactions,
       "Transactions of the workload that wait in the slot.", any_count},
      {"backlog_size", &decode.backlog_size, "The same backlog, given as WAL.", {0, 10 * tib}},
      {"consumer_rows_per_second",
       &decode.consumer_rows_per_second,
       "What the consumer can take. Zero: no limit.",
       {0, 1e9}},
      {"under_load", &decode.under_load, "The workload's clients run while the backlog drains."},
  };
}

}  // namespace pgwhatif::schema
