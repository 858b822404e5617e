#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {
namespace {

Fields vacuum_fields(VacuumOptions& vacuum) {
  return {
      {"table", &vacuum.table, "The table to vacuum. Empty: the largest."},
      {"freeze", &vacuum.freeze, "VACUUM (FREEZE)."},
      {"under_load", &vacuum.under_load, "The workload's clients run beside it."},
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

}  // namespace

Fields scenario_fields(Scenario& scenario) {
  return {
      {"name", &scenario.name, "A label for reports. A file's name, unless given."},
      {"description", &scenario.description, "Free text."},
      {"catalog", Reference{&scenario.catalog, Reference::To::catalog},
       "A file of your own devices, instances and mixes."},
      {"seed", &scenario.seed, "The same scenario and seed give the same result.", {0, 0x1p64}},
      {"measure", choice(scenario.measure, "transactions vacuum decode"),
       "What is timed: the workload, one VACUUM, or draining a logical slot."},
      {"host", table<host_fields>(scenario.host), "The server."},
      {"storage", table<storage_fields>(scenario.storage), "Its devices."},
      {"postgres", table<postgres_fields>(scenario.postgres),
       "PostgreSQL's settings, under its own names and units."},
      {"dataset", table<dataset_fields>(scenario.dataset), "The tables."},
      {"workload", table<workload_fields>(scenario.workload), "The clients and what they send."},
      {"start", table<start_fields>(scenario.start), "The state in which timing begins."},
      {"vacuum", table<vacuum_fields>(scenario.vacuum),
       "The VACUUM that `measure = \"vacuum\"` times."},
      {"decode", table<decode_fields>(scenario.decode),
       "A logical replication slot and its consumer."},
      {"replication", table<replication_fields>(scenario.replication),
       "Standbys, archiving, failures, change capture and offload."},
  };
}

}  // namespace pgwhatif::schema
