#include "validation/random_scenario.hpp"

#include <cstdlib>
#include <initializer_list>

#include "core/random.hpp"
#include "core/time.hpp"
#include "scenario/catalog.hpp"

namespace pgwhatif::testing {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(std::ssize(choices))];
  }
  template <class Enum>
  Enum up_to(Enum last) {
    return static_cast<Enum>(random_.below(static_cast<int>(last) + 1));
  }
  bool sometimes() { return random_.chance(0.3); }

 private:
  Random random_;
};

DeviceOptions random_device(Dice& dice) {
  DeviceOptions device;
  device.limits.iops = dice.among({0.0, 1.0, 300.0, 3000.0, 20000.0});
  device.limits.throughput = mebibytes_per_second(dice.among({0.0, 0.0, 1.0, 125.0}));
  device.write_iops = dice.among({0.0, 0.0, 500.0});
  device.bucket_depth = dice.among<Duration>({0s, 100ms});
  device.stripes = dice.among({1, 1, 4});
  device.read_latency.median = dice.among<Duration>({0s, 100us, 1ms, 20ms});
  device.write_latency.median = dice.among<Duration>({0s, 50us, 1ms, 10ms});
  device.latency_sigma = dice.among({0.0, 0.25, 1.5});
  device.flush_latency = dice.among<Duration>({0s, 0s, 2ms});
  device.parallelism = dice.among({0, 0, 1, 8});
  device.nr_requests = dice.among({4, 128});
  device.wbt_latency = dice.among<Duration>({0s, 2ms});
  device.readahead = kibibytes(dice.among({0, 128, 4096}));
  return device;
}

PostgresOptions random_postgres(Dice& dice) {
  PostgresOptions postgres;
  postgres.version = dice.among({15, 16, 17, 18, 18});
  postgres.max_connections = 300;
  postgres.shared_buffers = kibibytes(dice.among({128, 1024, 8192}));
  postgres.data_checksums = !dice.sometimes();
  postgres.io_method = dice.up_to(IoMethod::io_uring);
  postgres.backend_flush_after = kibibytes(dice.among({0, 0, 64}));
  postgres.synchronous_commit = dice.sometimes() ? SynchronousCommit::off : SynchronousCommit::on;
  postgres.full_page_writes = !dice.sometimes();
  postgres.wal_compression = dice.up_to(WalCompression::zstd);
  postgres.wal_init_zero = !dice.sometimes();
  postgres.wal_segment_size = mebibytes(1);
  postgres.min_wal_size = mebibytes(2);
  postgres.max_wal_size = mebibytes(dice.among({2, 8, 1024}));
  postgres.commit_delay = dice.among<Duration>({0s, 0s, 1ms});
  postgres.maintenance_work_mem = mebibytes(dice.among({1, 64}));
  postgres.vacuum_buffer_usage_limit = kibibytes(dice.among({0, 128, 2048}));
  postgres.autovacuum_naptime = 1s;
  postgres.autovacuum_vacuum_scale_factor = dice.among({0.0, 0.2});
  postgres.logical_decoding_work_mem = postgres.work_mem = kibibytes(64);
  postgres.gin_pending_list_limit = kibibytes(dice.among({64, 4096}));
  return postgres;
}

std::vector<HeatClass> random_heat(Dice& dice) {
  if (!dice.sometimes()) return {};
  return {{.pages = 0.01, .reads = 0.5, .writes = 0.1},
          {.pages = 0.2, .reads = 0.3, .writes = 0.9, .start = 0.8}};
}

IndexOptions random_index(Dice& dice, const std::string& name, IndexMethod method) {
  IndexOptions index{.name = name,
                     .key_width{dice.among({4, 16, 1500})},
                     .fillfactor = dice.among({10, 90, 100}),
                     .order = dice.up_to(IndexOrder::random),
                     .method = method,
                     .rows_per_value = dice.among({1.0, 1.0, 1.5, 100.0, 1e6}),
                     .row_share = dice.among({1.0, 1.0, 0.1, 0.0})};
  if (method == IndexMethod::gin) index.keys_per_row = dice.among({0.5, 3.0, 40.0});
  if (method == IndexMethod::brin) index.pages_per_range = dice.among({1, 128});
  if (method != IndexMethod::gin && dice.sometimes())
    index.correlation = dice.among({0.0, 0.5, -0.99});
  if (method != IndexMethod::btree) return index;
  index.value_span = dice.among({1.0, 1.0, 0.01});
  index.deduplicated = dice.sometimes();
  if (dice.sometimes()) index.inserted_share = dice.among({0.0, 1.0});
  if (dice.sometimes()) index.updated_share = dice.among({0.0, 0.5});
  index.heat = random_heat(dice);
  return index;
}

TableOptions random_table(Dice& dice, const std::string& name) {
  TableOptions table{.name = name,
                     .rows = dice.among({0, 1, 100, 5000, 200'000}),
                     .row_width{dice.among({1, 100, 1900})},
                     .fillfactor = dice.among({10, 90, 100}),
                     .unlogged = dice.sometimes() && dice.sometimes(),
                     .partitions = dice.among({1.0, 1.0, 3.5, 1000.0}),
                     .toast = {dice.among({0.0, 0.0, 0.1, 1.0}), {dice.among({2100, 9000})}},
                     .heat = random_heat(dice)};
  if (dice.sometimes()) table.row_width_deviation.count = table.row_width.count / 2;
  for (int left = dice.among({0, 1, 1, 3}); left > 0; --left) {
    const IndexMethod method =
        table.indexes.empty() ? IndexMethod::btree : dice.up_to(IndexMethod::brin);
    table.indexes.push_back(random_index(dice, name + std::to_string(left), method));
  }
  return table;
}

void vary_search(Dice& dice, Operation& operation, const TableOptions& table) {
  const bool reads = operation.kind <= OperationKind::range_scan;
  if (reads && dice.sometimes()) {
    operation.lock = dice.up_to(RowLock::update);
  } else if (reads && dice.sometimes()) {
    operation.index = table.indexes.back().name;
  } else if (reads) {
    operation.fetch = dice.up_to(RowFetch::bitmap);
  }
  operation.partitions = dice.among({0, 0, 3});
  operation.toast = table.toast.share > 0 && dice.sometimes();
}

Operation random_operation(Dice& dice, const TableOptions& table) {
  Operation operation{.kind = dice.up_to(OperationKind::delete_),
                      .table = table.name,
                      .rows = dice.among({1, 1, 5, 200}),
                      .keys = {.distribution = dice.up_to(KeyDistribution::oldest),
                               .permuted = dice.sometimes(),
                               .reversed = dice.sometimes()},
                      .adjacent = dice.sometimes(),
                      .same_key = dice.sometimes(),
                      .times = dice.among({1.0, 1.0, 0.3, 2.0}),
                      .mean_rows = dice.among({0.0, 0.0, 0.5, 3.0})};
  if (table.indexes.empty())
    operation.kind = dice.sometimes() ? OperationKind::sequential_scan : OperationKind::insert;
  if (operation.kind == OperationKind::upsert) operation.new_share = dice.among({0.0, 0.5, 1.0});
  if (operation.kind == OperationKind::update && dice.sometimes()) {
    operation.changes_index = table.indexes.back().name;
  }
  if (operation.kind != OperationKind::insert) {
    vary_search(dice, operation, table);
  } else if (dice.sometimes()) {
    operation.kind = OperationKind::copy;
  }
  return operation;
}

std::vector<Operation> random_statements(Dice& dice, const std::vector<TableOptions>& tables) {
  std::vector<Operation> operations;
  for (int left = dice.among({1, 1, 3}); left > 0; --left) {
    operations.push_back(random_operation(dice, tables[dice.among({0, 1})]));
    if (dice.sometimes()) {
      Operation& inner =
          operations.emplace_back(random_operation(dice, tables[dice.among({0, 1})]));
      inner.step = dice.among({StepLink::next, StepLink::each_row});
    }
    if (dice.sometimes() && dice.sometimes()) {
      operations.push_back({.kind = dice.among({OperationKind::sort, OperationKind::hash}),
                            .rows = 5000,
                            .step = StepLink::next});
    }
  }
  if (dice.sometimes() && dice.sometimes()) operations.push_back({.kind = OperationKind::rollback});
  return operations;
}

WorkloadOptions random_workload(Dice& dice, const std::vector<TableOptions>& tables) {
  WorkloadOptions workload{.clients = dice.among({1, 2, 16, 200}),
                           .protocol = dice.up_to(Protocol::prepared),
                           .round_trip = dice.among<Duration>({0s, 200us}),
                           .think_time = dice.among<Duration>({0s, 0s, 5ms}),
                           .duration = 2500ms,
                           .rate = dice.among({0.0, 0.0, 50.0, 5000.0})};
  for (int type = dice.among({1, 2}); type > 0; --type) {
    TransactionOptions& transaction = workload.transactions.emplace_back();
    transaction.name = "type" + std::to_string(type);
    transaction.autocommit = dice.sometimes();
    transaction.operations = random_statements(dice, tables);
  }
  if (dice.sometimes()) {
    workload.pools.push_back({.transactions = {{.operations = random_statements(dice, tables)}},
                              .rate = dice.among({0.0, 20.0})});
  }
  return workload;
}

void add_standbys(Dice& dice, Scenario& scenario) {
  ReplicationOptions& replication = scenario.replication;
  for (int number = dice.among({0, 1, 2}); number > 0; --number) {
    StandbyOptions& standby = replication.standbys.emplace_back(
        StandbyOptions{.name = "standby" + std::to_string(number),
                       .round_trip{.median = dice.among<Duration>({0s, 600us, 50ms})},
                       .bandwidth{dice.among({0.0, 1e5, 620e6})},
                       .same_zone = dice.sometimes(),
                       .query_duration = dice.among<Duration>({0s, 1s})});
    if (dice.sometimes()) standby.storage = StorageOptions{.data = random_device(dice)};
  }
  if (replication.standbys.empty()) return;
  PostgresOptions& postgres = scenario.postgres;
  postgres.synchronous_standby_names = dice.among({"", "ANY 1 (*)", "standby2, standby1"});
  postgres.synchronous_commit = dice.up_to(SynchronousCommit::remote_apply);
  postgres.recovery_prefetch = dice.up_to(RecoveryPrefetch::on);
  postgres.hot_standby_feedback = dice.sometimes();
  postgres.wal_sender_timeout = dice.among<Duration>({0s, 500ms});
}

void add_consumers(Dice& dice, Scenario& scenario) {
  ReplicationOptions& replication = scenario.replication;
  if (dice.among({false, true})) {
    replication.archive = {.upload_concurrency = dice.among({1, 16}),
                           .backup_age = dice.among<Duration>({0s, 12h})};
    if (dice.sometimes()) replication.archive->backup_start = 0s;
    scenario.postgres.archive_timeout = dice.among<Duration>({0s, 1s});
  }
  if (dice.sometimes()) replication.analytics = {.table = "b", .scans_per_minute = 120};
  if (!dice.sometimes()) return;
  scenario.postgres.wal_level = WalLevel::logical;
  replication.change_capture = {.tool = dice.up_to(CaptureTool::walshadow),
                                .sync_interval = 200ms,
                                .batch_rows = dice.among({1, 100'000}),
                                .ingest_rows_per_second = dice.among({10.0, 1e5})};
  if (replication.analytics) replication.analytics->history_moved = dice.among({0.0, 0.9});
}

void add_failures(Dice& dice, Scenario& scenario) {
  ReplicationOptions& replication = scenario.replication;
  if (!replication.standbys.empty() && dice.sometimes()) {
    replication.failures.push_back({.kind = dice.up_to(FailureKind::standby_dies),
                                    .time = dice.among<Duration>({0s, 1500ms}),
                                    .standby = "standby1"});
  }
  if (dice.sometimes()) return;
  replication.failures.push_back({.kind = dice.among({FailureKind::primary, FailureKind::primary,
                                                      FailureKind::zone, FailureKind::region}),
                                  .time = 1500ms});
  replication.failover = {.ttl = 100ms, .loop_wait = 100ms, .promotion = 0s, .replacement = 100ms};
  scenario.storage.data.network_attached = !dice.sometimes();
  scenario.postgres.checkpoint_timeout = 30s;  // Bounds the WAL behind a steady start.
}

TransactionOptions ordinary_transaction(Dice& dice, const std::string& name) {
  using enum OperationKind;
  TransactionOptions transaction{.name = name};
  std::vector<Operation>& steps = transaction.operations;
  const KeyOptions keys{.distribution = dice.up_to(KeyDistribution::hot_set)};
  steps.push_back({.kind = dice.among({lookup, range_scan, update, upsert}),
                   .table = "orders",
                   .rows = dice.among({1, 1, 4}),
                   .keys = keys,
                   .adjacent = true});
  if (dice.sometimes()) steps.push_back({.table = "items", .step = StepLink::each_row});
  if (dice.sometimes()) steps.push_back({.kind = sort, .rows = 50, .step = StepLink::next});
  if (dice.sometimes()) steps.push_back({.kind = dice.among({insert, copy}), .table = "items"});
  if (dice.sometimes() && dice.sometimes()) steps.push_back({.kind = update, .table = "counters"});
  return transaction;
}

}  // namespace

std::uint64_t scenarios_to_try(std::uint64_t usually) {
  const char* given = std::getenv("PGWHATIF_SCENARIOS");
  return given != nullptr ? std::strtoull(given, nullptr, 10) : usually;
}

Scenario busy_scenario(std::uint64_t seed) {
  Dice dice(seed);
  Scenario scenario{.seed = seed};
  scenario.host.vcpus = dice.among({1, 2, 8});
  scenario.host.memory = mebibytes(dice.among({16, 32}));
  scenario.host.backend_memory = kibibytes(1);
  scenario.host.cpu.speed = dice.among({0.05, 0.2});
  DeviceOptions& device = scenario.storage.data;
  device.limits.iops = dice.among({500.0, 1500.0, 10'000.0});
  device.limits.throughput = mebibytes_per_second(dice.among({10.0, 125.0}));
  device.read_latency.median = dice.among<Duration>({200us, 1ms, 5ms});
  device.write_latency.median = dice.among<Duration>({200us, 1ms, 5ms});
  catalog::default_wbt_latency(device);
  scenario.postgres.shared_buffers = mebibytes(4);
  scenario.postgres.max_connections = 2000;
  scenario.dataset.tables = {
      {.name = "orders", .rows = dice.among({10'000, 500'000}), .indexes = {{}}},
      {.name = "items", .rows = dice.among({10'000, 500'000}), .indexes = {{}}},
      {.name = "counters", .rows = dice.among({1, 10}), .indexes = {{}}}};
  WorkloadOptions& workload = scenario.workload;
  workload.clients = dice.among({2, 8, 8, 32, 32, 32, 128, 1500});
  workload.round_trip = dice.among<Duration>({50us, 2ms});
  workload.duration = workload.clients > 100 ? 8s : 3s;
  workload.transactions = {ordinary_transaction(dice, "one"), ordinary_transaction(dice, "two")};
  if (dice.sometimes()) {
    workload.transactions.push_back(
        {.name = "batch",
         .weight = 0.005,
         .operations = {
             {.kind = OperationKind::update, .table = "items", .rows = 200, .adjacent = true}}});
  }
  scenario.start.cache = CacheStart::warm;
  scenario.start.lead_in = 500ms;
  return scenario;
}

Scenario random_scenario(std::uint64_t seed) {
  Dice dice(seed);
  Scenario scenario{.seed = seed};
  scenario.host.vcpus = dice.among({1, 2});
  scenario.host.memory = mebibytes(dice.among({16, 64}));
  scenario.host.backend_memory = kibibytes(16);
  scenario.host.cpu.speed = 0.1;  // Bounds the work in a simulated second.
  scenario.host.kernel.dirty_expire = dice.among<Duration>({1s, 30s});
  scenario.host.kernel.dirty_writeback = 1s;
  scenario.storage.data = random_device(dice);
  if (dice.sometimes()) scenario.storage.wal = random_device(dice);
  scenario.postgres = random_postgres(dice);
  scenario.dataset = {.frozen = !dice.sometimes(),
                      .tables = {random_table(dice, "a"), random_table(dice, "b")}};
  if (std::vector<TableOptions>& tables = scenario.dataset.tables;
      !tables[1].indexes.empty() && dice.sometimes()) {
    tables[0].foreign_keys.push_back({.table = "b"});
  }
  scenario.workload = random_workload(dice, scenario.dataset.tables);
  scenario.start.cache = dice.up_to(CacheStart::steady);
  scenario.start.table = dice.up_to(TableStart::aged);
  scenario.start.wal_size = mebibytes(dice.among({0, 64}));
  if (dice.sometimes()) {
    scenario.decode.enabled = true;
    scenario.postgres.wal_level = WalLevel::logical;
  }
  const std::int64_t rows = scenario.dataset.tables[0].rows;
  if (rows > 0 && rows <= 5000 && dice.sometimes()) {
    scenario.measure = Measure::vacuum;
    scenario.vacuum = {.table = "a", .freeze = dice.sometimes()};
    scenario.start.dead_rows = {
        .table = "a", .cause = dice.up_to(DeadRowCause::delete_), .count = rows};
  }
  if (dice.sometimes()) {
    add_standbys(dice, scenario);
    add_consumers(dice, scenario);
    if (scenario.measure == Measure::transactions) add_failures(dice, scenario);
  }
  return scenario;
}

}  // namespace pgwhatif::testing
