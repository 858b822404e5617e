#include "importers/snapshot/fitted_mix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "importers/importer.hpp"
#include "importers/scan.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

/// pg_stat_statements counts at once, and the other views up to a second later. Where two counts
/// should be equal and nearly are, this makes up the difference.
void remove_lag(std::vector<StatementCounts>& statements, const ObservedTables& tables,
                double transactions, double seconds) {
  double begins = 0;
  double calls = 0;
  double rows_written = 0;
  for (const StatementCounts& statement : statements) {
    calls += statement.calls;
    if (statement.kind == "begin") begins += statement.calls;
    if (statement.kind != "select") rows_written += statement.rows;
  }
  double rows_changed = 0;
  for (const ObservedTable& table : tables) {
    rows_changed += table.counts.inserted + table.counts.updated + table.counts.deleted;
  }
  for (const double factor :
       {transactions / begins, rows_changed / rows_written, transactions / calls}) {
    if (std::isnan(factor) || std::abs(std::log(factor)) >= 0.01 + 1 / seconds) continue;
    for (StatementCounts& statement : statements) {
      for (double* count :
           {&statement.calls, &statement.rows, &statement.blocks, &statement.reads}) {
        *count *= factor;
      }
    }
    return;
  }
}

/// From version 16. Those of all databases.
std::optional<double> client_reads(const JsonNode& snapshot) {
  std::optional<double> pages;
  for (const JsonNode& row : snapshot["io"].items()) {
    const std::string process = row["backend_type"].text();
    if (row["object"].text() != "relation" || row["context"].text() == "vacuum" ||
        (process != "client backend" && process != "background worker")) {
      continue;
    }
    pages = pages.value_or(0) +
            (row["read_bytes"] ? row["read_bytes"].number() / kPageBytes : row["reads"].number());
  }
  return pages;
}

/// The tables' reads that were not the clients'.
double maintenance_reads(const Counters& server, const std::vector<StatementCounts>& statements,
                         const ObservedTables& tables) {
  double reads = 0;
  double likely = 0;
  for (const ObservedTable& table : tables) {
    const TableCounts& counts = table.counts;
    reads += counts.heap.reads + counts.toast.reads + counts.toast_index.reads;
    likely += std::min(counts.heap.maintenance, counts.heap.reads);
    for (const IndexCounts& index : counts.indexes) {
      reads += index.blocks.reads;
      likely += std::min(index.blocks.maintenance, index.blocks.reads);
    }
  }
  std::optional<double> clients;
  for (const StatementCounts& statement : statements) {
    clients = clients.value_or(0) + (statement.kind == "other" ? 0 : statement.reads);
  }
  if (const std::optional<double> later = client_reads(server.after)) {
    clients = std::min(clients.value_or(reads), *later - client_reads(server.before).value_or(0));
    // These count a VACUUM that has not finished, too.
    likely = std::max(likely, reads - *later + client_reads(server.before).value_or(0));
  }
  return std::clamp(clients ? reads - *clients : 0.5 * likely, 0.0, 2 * likely);
}

void label_guesses(FittedMix& mix, const ObservedTables& tables, const Popularity& popularity,
                   bool declared) {
  const Origin by_misses{OriginKind::fitted, "misses in shared buffers"};
  const auto heat_of = [&](const Blocks& relation) {
    const bool sampled = popularity.sampled.contains(&relation);
    return sampled ? Origin{OriginKind::fitted, "samples of shared buffers"} : by_misses;
  };
  const Origin by_size{OriginKind::fitted, "the relation's size"};
  const auto label = [&](bool applies, const std::string& key, const Origin& origin) {
    if (applies) mix.origins.emplace_back(key, origin);
  };
  for (std::size_t number = 0; number < tables.size(); ++number) {
    const ObservedTable& table = tables[number];
    const std::string key = fmt::format("dataset.tables[{}].", number);
    label(!table.options.heat.empty(), key + "heat", heat_of(table.counts.heap));
    label(table.options.toast.share > 0, key + "toast",
          table.counts.toast.pages > 0 ? by_size
                                       : assumed("from the blocks used; its size is unknown"));
    label(!declared, key + "foreign_keys", assumed("an index's scans match these inserts"));
    for (std::size_t at = 0; at < table.options.indexes.size(); ++at) {
      const JsonNode& definition = table.counts.indexes[at].definition;
      const std::string index = fmt::format("{}indexes[{}].", key, at);
      label(true, index + "heat", heat_of(table.counts.indexes[at].blocks));
      label(!definition["columns"].item(0)["correlation"], index + "order",
            assumed("from the column's type and the index's misses"));
      for (const char* member : {"rows_per_value", "keys_per_row", "row_share"}) {
        label(true, index + member, by_size);
      }
      for (const char* member : {"inserted_share", "updated_share"}) {
        label(true, index + member, {OriginKind::fitted, "the index's blocks"});
      }
    }
  }
  for (std::size_t type = 0; type < mix.transactions.size(); ++type) {
    const std::vector<Operation>& operations = mix.transactions[type].operations;
    for (std::size_t at = 0; at < operations.size(); ++at) {
      const std::string key = fmt::format("workload.transactions[{}].operations[{}].", type, at);
      label(operations[at].keys.distribution != KeyDistribution::uniform, key + "keys", by_misses);
      label(operations[at].kind == OperationKind::sort, key + "width",
            assumed("only the temporary files' size is counted"));
    }
  }
}

void name_misses(FittedMix& mix, const ObservedTables& tables, const Popularity& popularity) {
  for (const ObservedTable& table : tables) {
    const auto add = [&](const std::string& name, const Blocks& relation) {
      const auto fitted = popularity.client_misses.find(&relation);
      const bool shared = fitted != popularity.client_misses.end() && fitted->second > 0;
      const double vacuums = mix.maintenance_reads > 0 ? relation.maintenance : 0;
      mix.misses[table.options.name + "." + name] =
          shared ? fitted->second : std::max(relation.reads - vacuums, 0.0);
    };
    add("heap", table.counts.heap);
    if (table.options.toast.share > 0) {
      add("toast", table.counts.toast);
      add("toast index", table.counts.toast_index);
    }
    for (const IndexCounts& index : table.counts.indexes) add(index.name, index.blocks);
  }
}

}  // namespace

FittedMix fit_mix(const Counters& server, const Counters& statements, const Samples& samples,
                  double transactions, double connections) {
  const Counters database = server["database"];
  const auto setting = [&](std::string_view name) {
    return read_number(server.after["settings"][name]["setting"].text()).value_or(0);
  };
  const bool declared = static_cast<bool>(server.after["databases"]);
  FittedMix mix;
  std::vector<StatementCounts> counted = count_statements(statements);
  add_plans(counted, samples.plans, server.after["tables"]);
  ObservedTables tables;
  // A snapshot with nothing partitioned has no such list either, but has declared that.
  const JsonNode partitioned = declared && !server.after["partitioned"]
                                   ? JsonNode::parse("[]")
                                   : server.after["partitioned"];
  for (TableCounts& counts :
       fold_tables(count_tables(server["tables"]), partitioned, counted, mix.notices)) {
    tables.push_back(size_table(std::move(counts)));
  }
  remove_lag(counted, tables, transactions, server.rise("time"));

  Statements found = read_statements(counted, tables);
  find_foreign_keys(found, tables, declared);
  add_unexplained(found, tables, transactions);
  add_row_locks(found);
  for (ObservedTable& table : tables) {
    fit_index_changes(found, table);
    fit_toast(found, table);
  }
  fit_spills(found, database.rise("temp_files"), database.rise("temp_bytes"),
             1024 * setting("work_mem"));
  const Counters wal = server["wal"];
  fit_changed_bytes(found, tables,
                    {wal.rise("wal_bytes"), wal.rise("wal_records"), wal.rise("wal_fpi")},
                    transactions);
  const std::vector<Group> groups = group_statements(found, 2 * connections + 4);
  mix.maintenance_reads = maintenance_reads(server, counted, tables);
  Popularity popularity = fit_skew(
      found, tables,
      {setting("shared_buffers"),
       samples.commits_per_s > 0 ? transactions / samples.commits_per_s : server.rise("time"),
       mix.maintenance_reads, BufferSamples(samples.heat)});

  TransactionCounts counts{.all = transactions, .rolled_back = database.rise("xact_rollback")};
  for (const StatementCounts& statement : counted) {
    if (statement.kind == "begin") counts.begins += statement.calls;
    mix.statement_ms += statement.milliseconds;
    mix.statement_calls += statement.calls;
  }
  // A prepared BEGIN is counted once for each connection.
  if (counts.begins <= std::min(database.rise("sessions") + connections + 4, 0.1 * transactions)) {
    counts.begins = 0;
    // Without track_utility, not even the snapshot's own BEGIN is there.
    mix.begins_uncounted =
        std::ranges::count(statements.after.find_all("kind"), "begin", &JsonNode::text) > 0;
  }
  mix.transactions = build_transactions(groups, counts);
  mix.age = estimate_age(found, tables);
  for (const ObservedTable& table : tables) {
    mix.tables.push_back(table.options);
    if (table.counts.updated < 0.05 * transactions) continue;
    mix.hot_shares.emplace_back(table.options.name,
                                table.counts.updated_hot / table.counts.updated);
  }
  label_guesses(mix, tables, popularity, declared);
  name_misses(mix, tables, popularity);
  mix.page_classes = std::move(popularity.classes);
  std::ranges::move(find_gaps(server, tables, samples.commits_per_s > 0),
                    std::back_inserter(mix.notices));
  if (mix.maintenance_reads > 0.05 * database.rise("blks_read") + 1000) {
    mix.notices.push_back(fmt::format(
        "{:.0f}% of the blocks read were VACUUM's and ANALYZE's, and are not counted as the "
        "clients'",
        100 * mix.maintenance_reads / std::max(database.rise("blks_read"), mix.maintenance_reads)));
  }
  return mix;
}

}  // namespace pgwhatif::importers::snapshot
