#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {
namespace {

Fields dead_row_fields(DeadRowOptions& dead_rows) {
  return {
      {"table", &dead_rows.table, "Empty: the largest."},
      {"cause", choice(dead_rows.cause, "update delete"), "The statement that left them."},
      {"count", &dead_rows.count, "Rows affected.", any_count},
      {"stride",
       &dead_rows.stride,
       "Keys from one affected row to the next, from the first key.",
       {1, 1e13}},
  };
}

Fields warm_up_fields(WarmUpOptions& warm_up) {
  return {
      {"mix", Reference{&warm_up.mix, Reference::To::mix},
       "A mix from the catalog. With no mix, script or transactions: the workload's."},
      {"script", Reference{&warm_up.script, Reference::To::script},
       "pgbench scripts, each with an optional `@weight`."},
      {"total_transactions",
       &warm_up.total_transactions,
       "How many. With no `duration` either: no warm-up.",
       {0, 1e10}},
      {"duration", &warm_up.duration, "When not zero, it ends after this long at the latest.",
       up_to_an_hour},
      {"checkpoint", &warm_up.checkpoint, "A CHECKPOINT follows it."},
      {"clients", &warm_up.clients, "Connections.", any_clients},
      {"protocol", choice(warm_up.protocol, "simple prepared"),
       "`simple` plans every statement anew."},
      transactions_field(warm_up.transactions),
  };
}

}  // namespace

Fields start_fields(StartOptions& start) {
  return {
      {"cache", choice(start.cache, "cold warm steady"),
       "Empty; full and clean; or as after many checkpoint cycles."},
      shrinking({"prior_transactions", &start.prior_transactions,
                 "A `warm` or `steady` cache has seen at most this many. 0: as many as it takes.",
                 any_count}),
      {"table", choice(start.table, "fresh aged"),
       "Just loaded, or as this workload leaves it in the long run."},
      shrinking({"prior_updates", &start.prior_updates,
                 "Row updates since loading, with no vacuum.", any_count}),
      {"prior_updates_uniform", &start.prior_updates_uniform,
       "They chose among all rows, not by the workload's keys."},
      shrinking({"wal_size", &start.wal_size, "Segments ready for reuse. `none`: `max_wal_size`.",
                 any_size}),
      {"lead_in", &start.lead_in,
       "The workload runs this long before timing starts. `none`: 30 s before a job under load, "
       "and up to that from a steady cache.",
       up_to_an_hour},
      {"first_autovacuum", &start.first_autovacuum,
       "Autovacuum's first visit, from before any warm-up. `none`: after `autovacuum_naptime`.",
       up_to_a_month},
      {"dead_rows", table<dead_row_fields>(start.dead_rows),
       "Left by one statement before a clean restart."},
      {"warm_up", table<warm_up_fields>(start.warm_up),
       "Transactions run before timing, on devices without delays or limits."},
  };
}

}  // namespace pgwhatif::schema
