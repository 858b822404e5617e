#include "scenario/resolve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"
#include "scenario/catalog.hpp"
#include "scenario/fields/fields.hpp"
#include "scenario/postgres_settings.hpp"
#include "scenario/replication_checks.hpp"
#include "scenario/tables.hpp"
#include "scenario/tree.hpp"
#include "scenario/value.hpp"

namespace pgwhatif {
namespace {

using namespace schema;
using Tables = std::vector<TableOptions>;

constexpr std::size_t max_indexes = 1000;
constexpr double max_table_bytes = 500e12;
constexpr double max_cached_bytes = 4 * tib;

void check_ranges(const Scenario& scenario) {
  for (const Leaf& leaf : leaves(fields_to_read(scenario))) {
    try {
      check(leaf.field);
    } catch (const InputError& error) {
      throw KeyError(leaf.key, error.what());
    }
  }
}

/// Holds settings that the version lacks at the way it behaves.
void apply_version(Scenario& scenario) {
  for (const SettingHistory& change : setting_history()) {
    if (change.existed_before || scenario.postgres.version >= change.changed_in) continue;
    const std::string key = child_key("postgres", change.name);
    const Field field = find_field(scenario_fields(scenario), key);
    require(!scenario.origins.contains(key) || text_of(field) == change.value_before, key,
            fmt::format("needs PostgreSQL {} or later", change.changed_in));
    store(field, std::string(change.value_before));
  }
}

void check_server(const Scenario& scenario) {
  const HostOptions& host = scenario.host;
  const PostgresOptions& postgres = scenario.postgres;
  require(host.reserved_memory < host.memory, "host.reserved_memory", "is not below host.memory");
  const Bytes available{host.memory.count - host.reserved_memory.count};
  require(postgres.shared_buffers < available, "postgres.shared_buffers",
          fmt::format("{} does not fit in the {} that host.memory leaves",
                      format_postgres(postgres.shared_buffers), format_rounded(available)));
  require(std::min<double>(available.count, loaded_bytes(scenario.dataset)) <= max_cached_bytes,
          "host.memory", "would cache more than the limit of 4 TiB of data");
  require(std::has_single_bit<std::uint64_t>(postgres.wal_segment_size.count),
          "postgres.wal_segment_size", "must be a power of two");
  require(postgres.max_wal_size.count >= 2 * postgres.wal_segment_size.count,
          "postgres.max_wal_size", "must be at least twice wal_segment_size");
  require(scenario.workload.clients <= postgres.max_connections, "workload.clients",
          fmt::format("{} is above postgres.max_connections, which is {}",
                      scenario.workload.clients, postgres.max_connections));
}

void check_decoding(const Scenario& scenario) {
  const DecodeOptions& decode = scenario.decode;
  const bool timed = scenario.measure == Measure::decode;
  require(scenario.postgres.wal_level == WalLevel::logical || !(timed || decode.enabled),
          timed ? "measure" : "decode.enabled", "decoding needs postgres.wal_level = \"logical\"");
  require(decode.backlog_transactions == 0 || decode.backlog_size.count == 0, "decode.backlog_size",
          "give this or decode.backlog_transactions, not both");
  require(!timed || decode.backlog_transactions > 0 || decode.backlog_size.count > 0, "measure",
          "timing a decode needs decode.backlog_size or decode.backlog_transactions");
}

void check_tables(const DatasetOptions& dataset) {
  std::set<std::string> names;
  const Tables all = tables_of(dataset);
  const std::size_t first_own = all.size() - dataset.tables.size();
  std::size_t indexes = 0;
  for (std::size_t number = 0; number < all.size(); ++number) {
    const TableOptions& table = all[number];
    const bool fresh_name = names.insert(table.name).second;
    if (number < first_own) continue;
    const std::string key = element_key("dataset.tables", number - first_own);
    require(!table.name.empty(), key + ".name", "a table needs a name");
    require(fresh_name, key + ".name", "there is already a table " + quote(table.name));
    require(loaded_bytes(table) <= max_table_bytes, key + ".rows",
            "makes the table larger than the limit of 500 TB");
    indexes += table.indexes.size();
    require(indexes <= max_indexes, key + ".indexes", "passes the limit of 1000 indexes in all");
    std::set<std::string> index_names;
    for (const IndexOptions& index : table.indexes) {
      require(index.name.empty() || index_names.insert(index.name).second, key + ".indexes",
              "two are named " + quote(index.name));
    }
  }
}

template <typename Named>
const Named& find_named(const std::vector<Named>& all, const std::string& name,
                        const std::string& key, const std::string& absent) {
  std::vector<std::string> names;
  for (const Named& candidate : all) {
    if (candidate.name == name) return candidate;
    names.push_back(candidate.name);
  }
  throw KeyError(key, absent + " " + quote(name) + suggestion(name, names));
}

const TableOptions& find_table(const Tables& tables, const std::string& name,
                               const std::string& key) {
  if (!name.empty()) return find_named(tables, name, key, "the data set has no table");
  return *std::ranges::max_element(tables, {},
                                   [](const TableOptions& table) { return loaded_bytes(table); });
}

void resolve_operation(Operation& operation, const Tables& tables, const std::string& key) {
  using enum OperationKind;
  const OperationKind kind = operation.kind;
  if (kind == begin || kind == commit || kind == compute || kind == sleep) return;
  const TableOptions& table = find_table(tables, operation.table, key + ".table");
  operation.table = table.name;
  const std::string absent = fmt::format("table {} has no index", quote(table.name));
  require(kind == insert || kind == sequential_scan || !table.indexes.empty(), key + ".table",
          absent + " to find rows by; add [[dataset.tables.indexes]]");
  if (!operation.index.empty()) find_named(table.indexes, operation.index, key + ".index", absent);
  if (!operation.changes_index.empty()) {
    find_named(table.indexes, operation.changes_index, key + ".changes_index", absent);
  }
  const KeyOptions& keys = operation.keys;
  require(keys.first < keys.last, key + ".keys.first", "must be below keys.last");
}

void resolve_transactions(std::vector<TransactionOptions>& transactions, const Tables& tables,
                          const std::string& list_key) {
  double weight = 0;
  for (std::size_t number = 0; number < transactions.size(); ++number) {
    TransactionOptions& transaction = transactions[number];
    const std::string key = element_key(list_key, number) + ".operations";
    weight += transaction.weight;
    bool takes_time = false;
    for (std::size_t step = 0; step < transaction.operations.size(); ++step) {
      Operation& operation = transaction.operations[step];
      takes_time |= operation.kind != OperationKind::sleep || operation.time > Duration::zero();
      resolve_operation(operation, tables, element_key(key, step));
    }
    require(takes_time, key, "a transaction needs at least one statement");
    if (transaction.name.empty()) transaction.name = fmt::format("transaction {}", number + 1);
  }
  require(transactions.empty() || weight > 0, list_key, "every weight is zero");
}

/// For a struct built by hand: loading fills `transactions` in as soon as they are named.
template <typename Options>
void expand_mix(Options& options, const Scenario& scenario, const std::string& key) {
  if (!options.transactions.empty()) return;
  require(options.script.empty(), key + ".script", "has not been read; set it with replace()");
  if (options.mix.empty()) return;
  try {
    options.transactions = catalog::Catalog(scenario.catalog).mix(options.mix);
  } catch (const InputError& error) {
    throw KeyError(key + ".mix", error.what());
  }
}

void resolve_workload(Scenario& scenario) {
  WorkloadOptions& workload = scenario.workload;
  WarmUpOptions& warm_up = scenario.start.warm_up;
  expand_mix(workload, scenario, "workload");
  expand_mix(warm_up, scenario, "start.warm_up");
  resolve_transactions(workload.transactions, scenario.dataset.tables, "workload.transactions");
  resolve_transactions(warm_up.transactions, scenario.dataset.tables, "start.warm_up.transactions");
  require(std::ranges::is_sorted(workload.rate_changes, {}, &RatePoint::time),
          "workload.rate_changes", "must be in order of time");
}

}  // namespace

void check_dead_rows(const DeadRowOptions& dead, const Tables& tables) {
  const TableOptions& table = find_table(tables, dead.table, "start.dead_rows.table");
  require(dead.count <= (table.rows + dead.stride - 1) / dead.stride, "start.dead_rows.count",
          fmt::format("{} rows at a stride of {} do not fit in the {} rows of {}", dead.count,
                      dead.stride, table.rows, quote(table.name)));
}

Scenario resolve(const Scenario& scenario) {
  check_ranges(scenario);
  check_tables(scenario.dataset);
  check_server(scenario);
  check_decoding(scenario);
  check_replication(scenario);

  Scenario resolved = scenario;
  apply_version(resolved);
  WorkloadOptions& workload = resolved.workload;
  if (workload.transactions.empty() && workload.mix.empty() && workload.script.empty()) {
    workload.mix = pgbench_scale_of(scenario.dataset) > 0 ? "tpcb-like" : "read-mostly";
    workload.transactions = catalog::Catalog().mix(workload.mix);
  }
  resolved.dataset.tables = tables_of(scenario.dataset);
  resolved.dataset.pgbench_scale = 0;
  resolve_workload(resolved);
  check_dead_rows(resolved.start.dead_rows, resolved.dataset.tables);
  find_table(resolved.dataset.tables, resolved.vacuum.table, "vacuum.table");
  if (auto& analytics = resolved.replication.analytics) {
    analytics->table =
        find_table(resolved.dataset.tables, analytics->table, "replication.analytics.table").name;
  }
  return resolved;
}

}  // namespace pgwhatif
