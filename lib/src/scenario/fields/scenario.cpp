#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {

Fields scenario_fields(Scenario& scenario) {
  return {
      {"name", &scenario.name, "A label for reports. A file's name, unless given."},
      {"description", &scenario.description, "Free text."},
      {"catalog", Reference{&scenario.catalog, Reference::To::catalog},
       "A file of your own devices, instances and mixes."},
      {"seed", &scenario.seed, "The same scenario and seed give the same result.", {0, 0x1p64}},
      {"measure",
       choice(scenario.measure, "transactions vacuum decode create_index backfill rewrite"),
       "What is timed: the workload, or the job of that name."},
      {"host", table<host_fields>(scenario.host), "The server."},
      {"storage", table<storage_fields>(scenario.storage), "Its devices."},
      {"postgres", table<postgres_fields>(scenario.postgres),
       "PostgreSQL's settings, under its own names and units."},
      {"dataset", table<dataset_fields>(scenario.dataset), "The tables."},
      {"workload", table<workload_fields>(scenario.workload), "The clients and what they send."},
      {"start", table<start_fields>(scenario.start), "The state in which timing begins."},
      {"vacuum", table<vacuum_fields>(scenario.vacuum),
       "The VACUUM that `measure = \"vacuum\"` times."},
      {"create_index", table<create_index_fields>(scenario.create_index),
       "The B-tree that `measure = \"create_index\"` builds."},
      {"backfill", table<backfill_fields>(scenario.backfill),
       "The batches of UPDATE or DELETE that `measure = \"backfill\"` times."},
      {"rewrite", table<rewrite_fields>(scenario.rewrite),
       "The copy of a table and its indexes that `measure = \"rewrite\"` times."},
      {"decode", table<decode_fields>(scenario.decode),
       "A logical replication slot and its consumer."},
      {"replication", table<replication_fields>(scenario.replication),
       "Standbys, archiving, failures, change capture and offload."},
  };
}

}  // namespace pgwhatif::schema
