#include "simulation/topology.hpp"

#include <algorithm>
#include <cmath>

#include "scenario/resolve.hpp"
#include "simulation/run.hpp"

namespace pgwhatif::sim {
namespace {

void move_history(Scenario& scenario, const AnalyticsOptions& analytics) {
  const double kept = 1 - analytics.history_moved;
  TableOptions& table =
      *std::ranges::find(scenario.dataset.tables, analytics.table, &TableOptions::name);
  table.rows = std::llround(std::ceil(static_cast<double>(table.rows) * kept));
  // The hot rows all stay, so they are a larger share of what is left.
  for (TransactionOptions& transaction : scenario.workload.transactions) {
    for (Operation& operation : transaction.operations) {
      if (operation.table != table.name) continue;
      operation.keys.hot_rows = std::min(1.0, operation.keys.hot_rows / kept);
    }
  }
}

}  // namespace

bool has_topology(const Scenario& scenario) {
  const ReplicationOptions& options = scenario.replication;
  return !options.standbys.empty() || options.archive || !options.failures.empty() ||
         options.change_capture || options.analytics;
}

const FailureOptions* primary_loss(const Scenario& scenario) {
  const std::vector<FailureOptions>& failures = scenario.replication.failures;
  return !failures.empty() && failures.back().kind >= FailureKind::primary ? &failures.back()
                                                                           : nullptr;
}

double share_before_loss(const Scenario& scenario) {
  const FailureOptions* loss = primary_loss(scenario);
  if (loss == nullptr) return 1;
  return 0.9 * to_seconds(loss->time) / to_seconds(scenario.workload.duration);
}

Scenario first_primary_of(Scenario resolved) {
  if (const FailureOptions* loss = primary_loss(resolved)) resolved.workload.duration = loss->time;
  const std::optional<AnalyticsOptions>& analytics = resolved.replication.analytics;
  if (!analytics) return resolved;
  move_history(resolved, *analytics);
  check_dead_rows(resolved.start.dead_rows, resolved.dataset.tables);
  return resolved;
}

Topology::Topology(Run& run) : cluster(run.host), run_(run), failures_(run.engine) {
  const ReplicationOptions& options = run.scenario.replication;
  for (const StandbyOptions& standby : options.standbys) add_standby(standby);
  cluster.quorum.emplace(run.host,
                         parse_standby_names(run.scenario.postgres.synchronous_standby_names),
                         cluster.standbys);
  if (options.archive) {
    store.emplace(*options.archive, run.random.fork("object store"));
    archiver.emplace(run.host, cluster.source.history, *store);
    if (const auto start = options.archive->backup_start) {
      backup.emplace(run.host, *store, run.origin + *start);
    }
  }
  if (options.change_capture) {
    capture.emplace(run.host, cluster.source.history, *options.change_capture);
  }
  if (options.analytics) start_scans(*options.analytics);
  failures_.start([this] { return fail_standbys(failures_); });
}

void Topology::add_standby(const StandbyOptions& options) {
  const Random random = run_.random.fork("standby", hosts.size());
  HostSetup setup = run_.host.setup();
  if (options.host) setup.host = *options.host;
  if (options.storage) setup.storage = *options.storage;
  Host& host = hosts.emplace_back(run_.engine, setup, random);
  if (options.shares_cores) host.machine().cpu().share_cores_of(run_.host.machine().cpu());
  run_.prepare_host(host, Run::Cached::writes);  // All that replay touches.
  host.start_recovery(run_.first_checkpoint());
  cluster.standbys.emplace_back(cluster.source, host, options, random);
}

void Topology::start_scans(const AnalyticsOptions& options) {
  const Operation scan{.kind = OperationKind::sequential_scan, .table = options.table};
  scans.options = {.transactions = {{.operations = {scan}}},
                   .clients = options.clients,
                   .rate = options.scans_per_minute / 60 * (1 - options.pushed_down)};
  if (scans.options.rate > 0) scans.start(run_.host, run_.origin, run_.random.fork("scans"));
}

Task<> Topology::fail_standbys(Process& self) {
  for (const FailureOptions& failure : run_.scenario.replication.failures) {
    co_await self.sleep_until(run_.origin + failure.time);
    for (Standby& standby : cluster.standbys) {
      if (standby.options().name != failure.standby) continue;
      if (failure.kind == FailureKind::standby_slows) standby.slow_down(failure.delay);
      if (failure.kind == FailureKind::standby_dies) standby.kill();
    }
  }
}

void Topology::begin_timing(Timeline& timeline) {
  for (Standby& standby : cluster.standbys) {
    for (Histogram& lag : standby.lags) lag.clear();
    standby.startup_process().reset_statistics();
  }
  if (!cluster.standbys.empty()) {
    timeline.add_level("replay_lag_bytes", [&] {
      const Cluster& present = next_cluster ? *next_cluster : cluster;
      Lsn lag = 0;
      for (const Standby& standby : present.standbys) {
        if (!standby.alive()) continue;
        lag = std::max(lag, present.source.history.latest().lsn - standby.replayed());
      }
      return lag;
    });
  }
  if (archiver) {
    archiver->statistics = {};
    timeline.add_level("archive_backlog_bytes", [this] { return archiver->backlog_bytes(); });
  }
  if (capture) {
    capture->statistics = {};
    capture->backend().reset_statistics();
    timeline.add_level("capture_backlog_rows", [this] { return capture->backlog_rows(); });
  }
  scans.reset_statistics();
  if (primary_loss(run_.scenario) == nullptr) return;
  timeline.add_rate("new_primary_read_iops", [this] {
    return !next_clients.empty() ? successor->machine().data_device().counters.reads().requests : 0;
  });
}

}  // namespace pgwhatif::sim
