#include "scenario/fields/fields.hpp"

namespace pgwhatif::schema {
namespace {

Fields key_fields(KeyOptions& keys) {
  return {
      {"distribution",
       choice(keys.distribution, "uniform zipfian exponential gaussian hot_set recent"),
       "How keys are drawn."},
      {"parameter",
       &keys.parameter,
       "pgbench's, for zipfian, exponential and gaussian.",
       {1e-6, 1000}},
      {"hot_rows",
       &keys.hot_rows,
       "`hot_set`: the first share of the rows. `recent`: the newest.",
       {1e-12, 1}},
      {"hot_share", &keys.hot_share, "The share of draws that goes to those rows.", share},
      {"permuted", &keys.permuted,
       "Scatters popular keys over the table, as pgbench's `permute()`."},
      {"first", &keys.first, "Keys start at this share of the table.", share},
      {"last", &keys.last, "Keys end at this share of the table.", share},
  };
}

Fields operation_fields(Operation& operation) {
  return {
      {"kind",
       choice(operation.kind,
              "lookup range_scan sequential_scan update upsert insert delete "
              "begin commit compute sleep"),
       "`compute` touches no table; in `sleep` the client pauses."},
      {"table", &operation.table, "Empty: the largest."},
      {"index", &operation.index, "Empty: the table's first."},
      {"rows", &operation.rows, "The length of a range scan, or the size of a batch.", {1, 1e9}},
      {"adjacent", &operation.adjacent, "A batch takes consecutive keys from one draw."},
      {"same_key", &operation.same_key, "Reuses the transaction's last key on this table."},
      {"changes_index", &operation.changes_index,
       "An update changes this index's column, so is never HOT."},
      {"new_share", &operation.new_share, "The share of upserted keys that do not exist yet.",
       share},
      {"time", &operation.time, "The pause of a `sleep`; otherwise further CPU time.",
       up_to_an_hour},
      {"keys", table<key_fields>(operation.keys), "The rows that it chooses."},
  };
}

Fields transaction_fields(TransactionOptions& transaction) {
  return {
      {"name", &transaction.name, "A label for reports."},
      {"weight",
       &transaction.weight,
       "Its share of the mix, against the other weights.",
       {0, 1e12}},
      {"autocommit", &transaction.autocommit,
       "Statements commit one by one unless between `begin` and `commit`, as in a script."},
      {"operations", list<operation_fields>(transaction.operations), "Its statements.", {0, 1000}},
  };
}

Fields rate_point_fields(RatePoint& point) {
  return {
      {"time", &point.time, "From the start of the run.", up_to_a_month},
      {"rate", &point.rate, "Arrivals a second.", {0, 1e8}},
  };
}

}  // namespace

Field transactions_field(std::vector<TransactionOptions>& transactions) {
  return {"transactions", list<transaction_fields>(transactions), "A mix of your own.", {0, 200}};
}

Fields workload_fields(WorkloadOptions& workload) {
  return {
      {"mix", Reference{&workload.mix, Reference::To::mix}, "A mix from the catalog."},
      {"script", Reference{&workload.script, Reference::To::script},
       "pgbench scripts, each with an optional `@weight`."},
      {"clients", &workload.clients, "Connections.", any_clients},
      {"protocol", choice(workload.protocol, "simple prepared"),
       "`simple` plans every statement anew."},
      {"round_trip", &workload.round_trip, "Between client and server.", {0, 60}},
      {"think_time", &workload.think_time, "Mean pause between a client's transactions.",
       up_to_an_hour},
      {"client_cpu", &workload.client_cpu,
       "A statement's CPU time in a client on the server's host.", up_to_a_second},
      {"duration", &workload.duration, "Simulated time.", {0.001, up_to_a_month.maximum}},
      {"total_transactions",
       &workload.total_transactions,
       "When not zero, the run ends after this many instead.",
       {0, 1e11}},
      {"rate",
       &workload.rate,
       "Arrivals a second, as `pgbench --rate`. Zero: each client goes at once.",
       {0, 1e8}},
      {"old_snapshot", &workload.old_snapshot,
       "A session holds a snapshot for this long from the start.", up_to_a_month},
      {"rate_changes",
       list<rate_point_fields>(workload.rate_changes),
       "The rate moves in a straight line to each point, and stays at the last.",
       {0, 10'000}},
      transactions_field(workload.transactions),
  };
}

}  // namespace pgwhatif::schema
