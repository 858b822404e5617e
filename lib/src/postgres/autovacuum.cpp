#include "postgres/autovacuum.hpp"

#include <algorithm>

#include "access/vacuum_rules.hpp"

namespace pgwhatif::sim {
namespace {

constexpr std::size_t kRunsKept = 500;

/// A table with cost settings of its own does not share the limit.
bool shares_cost_limit(const Table& table) {
  const TableAutovacuum& own = table.options().autovacuum;
  return !own.vacuum_cost_delay && !own.vacuum_cost_limit;
}

/// The last partition has had all the inserts, and deletes are taken to fall evenly.
double live_rows(const Table& table, std::int64_t partition) {
  const Partitions& partitions = table.shape().partitions;
  const std::int64_t keys = table.heap().key_count();
  const std::int64_t own = partitions.end_key(partition, keys) - partitions.first_key(partition);
  return keys == 0 ? 0 : static_cast<double>(own) * table.heap().statistics.live_rows / keys;
}

}  // namespace

VacuumResult Autovacuum::Worker::report(Time origin) const {
  VacuumResult result = vacuum->report(origin);
  add_usage(result, times(), usage);
  return result;
}

Autovacuum::Autovacuum(Cpu& cpu, const StorageContext& context, std::deque<Table>& tables,
                       Random random)
    : context_(context),
      options_(context.options),
      tables_(tables),
      random_(random),
      launcher_(cpu) {
  for (int worker = 0; worker < options_.autovacuum_max_workers; ++worker)
    workers_.emplace_back(cpu);
}

void Autovacuum::start(Duration delay) {
  if (options_.autovacuum) launcher_.start([this, delay] { return launch(launcher_, delay); });
}

Task<> Autovacuum::launch(Backend& self, Duration delay) {
  while (true) {
    co_await self.sleep(std::exchange(delay, options_.autovacuum_naptime));
    const auto idle = std::find_if(workers_.begin(), workers_.end(),
                                   [](const Worker& worker) { return !worker.running(); });
    if (idle != workers_.end()) idle->start([this, &worker = *idle] { return work(worker); });
  }
}

double Autovacuum::threshold(const Table& table) const {
  const auto partitions = static_cast<double>(table.shape().partitions.count());
  return partitions * vacuum_threshold(options_, table.options().autovacuum,
                                       table.heap().statistics.live_rows / partitions);
}

double Autovacuum::xid_age(const PartitionActivity& activity) const {
  return static_cast<double>(context_.transactions.committed() - activity.frozen_at_commit);
}

bool Autovacuum::needs_vacuum(const Table& table, std::int64_t partition) const {
  const PartitionActivity& activity = table.heap().activity[partition];
  if (xid_age(activity) > autovacuum_order(options_, table.options()).ages.forced) return true;
  const TableAutovacuum& own = table.options().autovacuum;
  if (!own.enabled) return false;
  const double live = live_rows(table, partition);
  if (static_cast<double>(activity.dead_rows) > vacuum_threshold(options_, own, live)) return true;
  const std::int64_t least_inserts = own.vacuum_insert_threshold.value_or(
      options_.autovacuum_vacuum_insert_threshold.value_or(-1));
  if (least_inserts < 0) return false;
  // The row count is the one that the last vacuum saw. Version 18 leaves out the frozen part.
  const auto inserts = static_cast<double>(activity.inserts_since_vacuum);
  double rows = live - inserts;
  if (options_.version >= 18 && !table.heap().statistics.aged) {
    rows -= static_cast<double>(table.shape().partitions.loaded_rows(partition)) *
            table.unfrozen_from() / table.heap().loaded_pages();
  }
  return inserts >
         static_cast<double>(least_inserts) + own.vacuum_insert_scale_factor.value_or(
                                                  options_.autovacuum_vacuum_insert_scale_factor) *
                                                  std::max(rows, 0.0);
}

bool Autovacuum::needs_analyze(const Table& table, std::int64_t partition) const {
  return table.options().autovacuum.enabled && table.shape().owner == TableShape::kNone &&
         static_cast<double>(table.heap().activity[partition].changes_since_analyze) >
             analyze_threshold(options_, table.options().autovacuum, live_rows(table, partition));
}

VacuumSettings Autovacuum::settings_for(const Table& table, std::int64_t partition) {
  VacuumSettings settings{.order = autovacuum_order(options_, table.options()),
                          .partition = partition,
                          .xid_age = [this, &activity = table.heap().activity[partition]] {
                            return xid_age(activity);
                          }};
  if (shares_cost_limit(table)) {
    settings.cost_limit = [this, limit = settings.order.throttle.limit] {
      return std::max(1, limit / sharing_workers_);
    };
  }
  return settings;
}

Task<> Autovacuum::work(Worker& self) {
  for (Table& table : tables_) {
    for (std::int64_t partition = 0; partition < table.shape().partitions.count(); ++partition) {
      co_await visit(self, table, partition);
    }
  }
}

Task<> Autovacuum::visit(Worker& self, Table& table, std::int64_t partition) {
  const bool vacuums = needs_vacuum(table, partition);
  const bool analyzes = needs_analyze(table, partition);
  if (table.heap().activity[partition].being_vacuumed || !(vacuums || analyzes)) co_return;
  const int share = shares_cost_limit(table) ? 1 : 0;
  sharing_workers_ += share;
  self.reset_statistics();
  self.vacuum.emplace(context_, self, table, settings_for(table, partition), Random(random_()));
  if (vacuums) {
    self.vacuuming = true;
    co_await self.vacuum->run(self);
    self.vacuuming = false;
    if (finished_.size() == kRunsKept) finished_.pop_front();
    const VacuumResult& done = finished_.emplace_back(self.report({}));
    if (VacuumResult& longest = longest_[done.table]; done.elapsed_s >= longest.elapsed_s)
      longest = done;
  }
  if (analyzes) co_await self.vacuum->analyze(self);
  sharing_workers_ -= share;
}

std::optional<AutovacuumRun> Autovacuum::longest_run(const Table& table) const {
  std::optional<AutovacuumRun> longest;
  if (const auto found = longest_.find(table.options().name); found != longest_.end())
    longest = {found->second};
  for (const Worker& worker : workers_) {
    if (!worker.vacuuming) continue;
    const VacuumResult running = worker.report({});
    if (running.table == table.options().name &&
        running.elapsed_s > (longest ? longest->result.elapsed_s : 0))
      longest = {running, worker.vacuum->progress()};
  }
  return longest;
}

std::vector<AutovacuumRun> Autovacuum::runs(Time origin) const {
  std::vector<AutovacuumRun> runs;
  for (VacuumResult result : finished_) {
    result.start_s -= to_seconds(origin);
    if (result.start_s + result.elapsed_s >= 0) runs.push_back({std::move(result)});
  }
  for (const Worker& worker : workers_) {
    if (worker.vacuuming) runs.push_back({worker.report(origin), worker.vacuum->progress()});
  }
  return runs;
}

}  // namespace pgwhatif::sim
