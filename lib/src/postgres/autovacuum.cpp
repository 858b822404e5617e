#include "postgres/autovacuum.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

constexpr std::size_t kRunsKept = 500;

/// A table with cost settings of its own does not share the limit.
bool shares_cost_limit(const Table& table) {
  const TableAutovacuum& own = table.options().autovacuum;
  return !own.vacuum_cost_delay && !own.vacuum_cost_limit;
}

}  // namespace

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

void Autovacuum::start() {
  if (options_.autovacuum) launcher_.start([this] { return launch(launcher_); });
}

Task<> Autovacuum::launch(Backend& self) {
  while (true) {
    co_await self.sleep(options_.autovacuum_naptime);
    const auto idle = std::find_if(workers_.begin(), workers_.end(),
                                   [](const Worker& worker) { return !worker.running(); });
    if (idle != workers_.end()) idle->start([this, &worker = *idle] { return work(worker); });
  }
}

double Autovacuum::threshold(const Table& table) const {
  const TableAutovacuum& own = table.options().autovacuum;
  const double rows =
      static_cast<double>(own.vacuum_threshold.value_or(options_.autovacuum_vacuum_threshold)) +
      own.vacuum_scale_factor.value_or(options_.autovacuum_vacuum_scale_factor) *
          static_cast<double>(table.heap().statistics.live_rows);
  const auto& cap = options_.autovacuum_vacuum_max_threshold;
  return cap ? std::min(rows, static_cast<double>(*cap)) : rows;
}

bool Autovacuum::needs_freezing(const Table& table) const {
  return context_.transactions.committed() - table.frozen_at_commit >
         options_.autovacuum_freeze_max_age;
}

bool Autovacuum::needs_vacuum(const Table& table) const {
  if (needs_freezing(table)) return true;
  if (!table.options().autovacuum.enabled) return false;
  const TableStatistics& statistics = table.heap().statistics;
  if (static_cast<double>(statistics.dead_rows) > threshold(table)) return true;
  if (!options_.autovacuum_vacuum_insert_threshold) return false;
  // The row count is the one that the last vacuum saw. Version 18 leaves out the frozen part.
  std::int64_t rows = statistics.live_rows - statistics.inserts_since_vacuum;
  if (options_.version >= 18 && table.loaded_frozen()) rows -= table.heap().loaded_rows();
  return static_cast<double>(statistics.inserts_since_vacuum) >
         static_cast<double>(*options_.autovacuum_vacuum_insert_threshold) +
             options_.autovacuum_vacuum_insert_scale_factor *
                 static_cast<double>(std::max<std::int64_t>(rows, 0));
}

bool Autovacuum::needs_analyze(const Table& table) const {
  const TableStatistics& statistics = table.heap().statistics;
  return table.options().autovacuum.enabled &&
         static_cast<double>(statistics.changes_since_analyze) >
             static_cast<double>(options_.autovacuum_analyze_threshold) +
                 options_.autovacuum_analyze_scale_factor *
                     static_cast<double>(statistics.live_rows);
}

VacuumSettings Autovacuum::settings_for(const Table& table) {
  const TableAutovacuum& own = table.options().autovacuum;
  const int limit = own.vacuum_cost_limit.value_or(
      options_.autovacuum_vacuum_cost_limit.value_or(options_.vacuum_cost_limit));
  return {.work_memory = options_.autovacuum_work_mem.value_or(options_.maintenance_work_mem),
          .cost_delay = own.vacuum_cost_delay.value_or(
              options_.autovacuum_vacuum_cost_delay.value_or(options_.vacuum_cost_delay)),
          .cost_limit =
              [this, limit, shares = shares_cost_limit(table)] {
                return std::max(1, shares ? limit / sharing_workers_ : limit);
              },
          .aggressive = needs_freezing(table)};
}

Task<> Autovacuum::work(Worker& self) {
  for (Table& table : tables_) {
    const bool vacuums = needs_vacuum(table);
    const bool analyzes = needs_analyze(table);
    if (table.being_vacuumed || !(vacuums || analyzes)) continue;
    const int share = shares_cost_limit(table) ? 1 : 0;
    sharing_workers_ += share;
    self.vacuum.emplace(context_, self, table, settings_for(table), Random(random_()));
    if (vacuums) {
      self.vacuuming = true;
      co_await self.vacuum->run(self);
      self.vacuuming = false;
      if (finished_.size() == kRunsKept) finished_.pop_front();
      finished_.push_back(self.vacuum->report({}));
    }
    if (analyzes) co_await self.vacuum->analyze(self);
    sharing_workers_ -= share;
  }
}

std::vector<AutovacuumRun> Autovacuum::runs(Time origin) const {
  std::vector<AutovacuumRun> runs;
  for (VacuumResult result : finished_) {
    result.start_s -= to_seconds(origin);
    if (result.start_s + result.elapsed_s >= 0) runs.push_back({std::move(result)});
  }
  for (const Worker& worker : workers_) {
    if (worker.vacuuming)
      runs.push_back({worker.vacuum->report(origin), worker.vacuum->progress()});
  }
  return runs;
}

}  // namespace pgwhatif::sim
