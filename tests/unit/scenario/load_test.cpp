#include "pgwhatif/frontend/scenarios.hpp"
#include "scenario/resolve.hpp"
#include "scenario/schema.hpp"
#include "scenario/tables.hpp"
#include "unit/scenario/support.hpp"

namespace pgwhatif {
namespace {

using namespace std::chrono_literals;
using Load = WithFiles;

constexpr std::string_view own_tables = R"(
[[dataset.tables]]
name = "orders"
rows = 1e6
autovacuum.vacuum_cost_delay = "0ms"
indexes = [{ name = "by_id" }, { name = "by_customer", order = "random" }]
[[dataset.tables]]
name = "log"
[[workload.transactions]]
operations = [{ kind = "update", changes_index = "by_customer", keys.distribution = "zipfian" },
              { kind = "insert", table = "log" }]
)";

TEST_F(Load, TheReferenceBenchmarkHasItsPublishedShape) {
  const Scenario scenario = load("posette-gp3");
  EXPECT_EQ(scenario.host.vcpus, 16);
  EXPECT_EQ(scenario.postgres.shared_buffers, gibibytes(16));
  EXPECT_EQ(scenario.storage.data.limits.iops, 3000);
  EXPECT_NEAR(loaded_bytes(scenario.dataset) / (1 << 30), 482, 1);
  EXPECT_EQ(scenario.origins.at("postgres.max_wal_size").kind, OriginKind::assumed);
  EXPECT_EQ(scenario.origins.at("storage.data.iops").kind, OriginKind::datasheet);
  EXPECT_EQ(scenario.origins.at("workload.clients").kind, OriginKind::given);
  EXPECT_EQ(resolve(scenario).workload.transactions.at(0).operations.at(0).table,
            "pgbench_accounts");
}

TEST_F(Load, MinusOneMeansUnsetOnlyWhereItIsNoValue) {
  const Scenario scenario = load(
      "posette-gp3", {{"postgres.autovacuum_vacuum_insert_threshold", "-1"},
                      {"dataset.tables", "[{name='newest_first', indexes=[{correlation=-1}]}]"}});
  EXPECT_FALSE(scenario.postgres.autovacuum_vacuum_insert_threshold);
  EXPECT_EQ(scenario.dataset.tables.at(0).indexes.at(0).correlation, -1);
}

TEST_F(Load, TheReferencePairsDifferOnlyInTheDevice) {
  for (const std::string job : {"", "-vacuum", "-decode"}) {
    const Scenario gp3 = load("posette-gp3" + job);
    const Scenario nvme = load("posette-nvme" + job);
    for (const std::string& key : schema::keys(gp3)) {
      if (key == "name" || key == "description" || key.starts_with("storage.data.")) continue;
      EXPECT_EQ(schema::get_text(gp3, key), schema::get_text(nvme, key)) << key;
    }
  }
}

TEST_F(Load, LaterLayersWin) {
  file("base.toml", "extends = 'posette-gp3'\nseed = 2\n[workload]\nclients = 10\nrate = 5");
  const Scenario scenario = load(file("top.toml", "extends = 'base.toml'\nworkload.clients = 20"),
                                 {{"workload.rate", "6"}, {"workload.rate", "7"}});
  EXPECT_EQ(scenario.name, "top");
  EXPECT_EQ(scenario.workload.duration, 5min);
  EXPECT_EQ(scenario.seed, 2);
  EXPECT_EQ(scenario.workload.clients, 20);
  EXPECT_EQ(scenario.workload.rate, 7);
}

TEST_F(Load, NamingAProfileDropsOnlyWhatEarlierLayersSet) {
  const Scenario fast = load("posette-gp3", {{"storage.data.iops", "12000"}});
  const Scenario local =
      replace(fast, {{"storage.data.read_latency", "1ms"}, {"storage.data.profile", "sata-ssd"}});
  EXPECT_EQ(local.storage.data.limits.iops, 0);
  EXPECT_FALSE(local.storage.data.network_attached);
  EXPECT_FALSE(local.origins.contains("storage.data.iops"));
  EXPECT_EQ(local.storage.data.read_latency.median, 1ms);
}

TEST_F(Load, NamingAnInstanceKeepsTheSoftwaresCosts) {
  const Scenario before = load("posette-gp3", {{"host.vcpus", "3"}, {"host.cpu.commit", "7us"}});
  const Scenario after = replace(before, {{"host.instance", "m6id.8xlarge"}});
  EXPECT_EQ(after.host.vcpus, 32);
  EXPECT_EQ(after.host.network_storage.burst_iops, 0);
  EXPECT_EQ(after.host.cpu.commit, 7us);
}

TEST_F(Load, DefaultsFollowTheVersion) {
  const Scenario old = from_toml("[postgres]\neffective_io_concurrency = 16\nversion = 15");
  EXPECT_FALSE(old.postgres.data_checksums);
  EXPECT_EQ(old.postgres.io_method, IoMethod::sync);
  EXPECT_EQ(old.postgres.effective_io_concurrency, 16);
  const Scenario newer = replace(old, {{"postgres.version", "17"}});
  EXPECT_EQ(newer.postgres.vacuum_buffer_usage_limit, mebibytes(2));
  EXPECT_EQ(newer.postgres.maintenance_io_concurrency, 10);
  EXPECT_REFUSED(replace(old, {{"postgres.io_method", "worker"}}), "needs PostgreSQL 18");
}

TEST_F(Load, PostgresSettingsTakeItsSpellings) {
  const PostgresOptions postgres = from_toml(R"([postgres]
    shared_buffers = 32768
    max_wal_size = "2 GB"
    checkpoint_timeout = 900
    wal_compression = "on"
    synchronous_commit = false
    autovacuum_vacuum_cost_delay = -1
    TimeZone = "UTC"
    pg_stat_statements.max = 5
    lock_timeout = "1s")")
                                       .postgres;
  EXPECT_EQ(postgres.shared_buffers, mebibytes(256));
  EXPECT_EQ(postgres.max_wal_size, gibibytes(2));
  EXPECT_EQ(postgres.checkpoint_timeout, 15min);
  EXPECT_EQ(postgres.wal_compression, WalCompression::pglz);
  EXPECT_EQ(postgres.synchronous_commit, SynchronousCommit::off);
  EXPECT_FALSE(postgres.autovacuum_vacuum_cost_delay);
  EXPECT_EQ(postgres.unmodelled, (std::map<std::string, std::string>{{"lock_timeout", "1s"}}));
}

TEST_F(Load, OverridesReachIntoListsAndTables) {
  const Scenario scenario = replace(from_toml(own_tables),
                                    {{"dataset.tables[0].rows", "5"},
                                     {"dataset.tables[2]", "{name = 'third'}"},
                                     {"storage.wal.read_latency", "{p50 = '1ms', p99_9 = '3ms'}"}});
  EXPECT_EQ(scenario.dataset.tables.at(0).rows, 5);
  EXPECT_EQ(scenario.dataset.tables.at(0).indexes.size(), 2);
  EXPECT_EQ(scenario.dataset.tables.at(2).name, "third");
  EXPECT_EQ(scenario.storage.wal->read_latency.percentiles.at(1), (LatencyPercentile{99.9, 3ms}));
  EXPECT_FALSE(replace(scenario, {{"storage.wal", "none"}}).storage.wal);
  EXPECT_EQ(replace(scenario, {{"workload.mix", "read-mostly"}}).workload.transactions.size(), 2);
}

TEST_F(Load, AnEmptyScenarioIsPgbenchsDefault) {
  const Scenario scenario = resolve({});
  EXPECT_EQ(scenario.dataset.tables.size(), 4);
  EXPECT_EQ(scenario.workload.transactions.at(0).name, "tpcb-like");
  EXPECT_EQ(to_toml(resolve(scenario)), to_toml(scenario));
}

TEST_F(Load, TomlRoundTrips) {
  std::vector<Scenario> scenarios{{}, from_toml(own_tables)};
  for (const CatalogItem& item : list_catalog()) {
    if (item.kind == "scenarios") scenarios.push_back(load(item.name));
  }
  Scenario odd = load("posette-gp3", {{"storage.wal", "{}"}, {"postgres.lock_timeout", "1s"}});
  odd.description = "\"quoted\"\\\n\ttext é";
  odd.seed = UINT64_MAX;
  odd.storage.data.limits.throughput = {1e9 / 7};
  odd.host.cpu.commit = 123'457ns;
  odd.host.cpu.speed = 1.0 / 3;
  odd.origins["host.cpu.commit"] = {OriginKind::fitted, "a: b", {0.25, -1e-9}};
  scenarios.push_back(odd);
  for (const Scenario& scenario : scenarios) {
    EXPECT_EQ(to_toml(from_toml(to_toml(scenario))), to_toml(scenario));
  }
  const Scenario back = load(file("odd.toml", to_toml(odd)));
  EXPECT_EQ(back.description, odd.description);
  EXPECT_EQ(back.seed, odd.seed);
  EXPECT_EQ(back.storage.data.limits.throughput, odd.storage.data.limits.throughput);
  EXPECT_EQ(back.host.cpu.commit, odd.host.cpu.commit);
  EXPECT_EQ(back.host.cpu.speed, odd.host.cpu.speed);
  EXPECT_EQ(back.origins.at("host.cpu.commit").spread, odd.origins["host.cpu.commit"].spread);
  EXPECT_TRUE(back.storage.wal);
  EXPECT_EQ(back.postgres.unmodelled, odd.postgres.unmodelled);
}

TEST_F(Load, ErrorsNameFileLineKeyAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[workload]\nclinets = 4", ":2: workload.clinets: unknown key; did you mean \"clients\"?"},
      {"# nothing", "bad.toml: is empty"},
      {"clients = 4", ":1: clients: unknown key; did you mean \"workload.clients\"?"},
      {"[postgres]\nshared_bufers = 1", "did you mean \"shared_buffers\"?"},
      {"[host]\nmemory = 64", ":2: host.memory: \"64\" has no unit"},
      {"[host]\nmemory = 64GiB", "go in quotes"},
      {"[host]\nvcpus = 0", ":2: host.vcpus: 0 is out of range; the limits are 1 and 4096"},
      {"host.vcpus = 99999999999", "out of range"},
      {"host.cpu.statement = 0", "out of range"},
      {"host.cpu.speed = nan", "not a number"},
      {"host.instance = 'm6id.4xlarg'", "did you mean \"m6id.4xlarge\"?"},
      {"\npostgres.shared_buffers = '1TB'", ":2: postgres.shared_buffers: 1TB does not fit"},
      {"workload.clients = 101", "above postgres.max_connections"},
      {"start.cache = 'hot'", "not one of cold, warm, steady"},
      {"vacuum.table = 'pgbench_acounts'", "did you mean \"pgbench_accounts\"?"},
      {"measure = 'decode'", "wal_level"},
      {"[dataset.tables]\nname = 't'", "write [[dataset.tables]]"},
      {"dataset.tables = [{name = 't', rows = 5}]", "has no index"},
      {"dataset.tables = [{name = 't'}, {name = 't'}]", "already a table"},
      {"dataset.tables = [{name = 't', rows = 1e13}]", "limit of 500 TB"},
      {"workload = {mix = 'select-only', transactions = []}", "only one of"},
      {"storage.data.read_latency = {p50 = '2ms', p99 = '1ms'}", "p99 must not be below p50"},
      {"[origins]\nsed = 'assumed'", "did you mean \"seed\"?"},
      {"extends = 'bad.toml'", ":1: extends: makes a loop"},
      {"extends = 'posette-gp2'", "did you mean \"posette-gp3\"?"},
      {"a" + join(std::vector<std::string>(100'000, ".a"), "") + " = 1", "limit of 16 levels"},
      {std::string(5 << 20, '#'), "larger than the limit of 4 MiB"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_REFUSED(load(file("bad.toml", text)), message);
  }
}

TEST_F(Load, ResolveChecksAStructBuiltByHand) {
  Scenario scenario;
  scenario.workload.clients = -1;
  EXPECT_REFUSED(resolve(scenario), "workload.clients: -1 is out of range");
  scenario = {};
  scenario.dataset.tables.resize(201);
  EXPECT_REFUSED(resolve(scenario), "limit of 200 elements");
}

}  // namespace
}  // namespace pgwhatif
