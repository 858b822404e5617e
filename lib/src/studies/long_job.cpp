#include "studies/long_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "access/server_rules.hpp"
#include "estimate/steady_estimate.hpp"
#include "results/notices.hpp"
#include "scenario/dataset_checks.hpp"
#include "scenario/resolve.hpp"
#include "simulation/run_once.hpp"
#include "simulation/topology.hpp"
#include "studies/planning/miniature.hpp"

namespace pgwhatif {
namespace {

// All chosen.
constexpr double kPagesInAPart = 2.5e6;
constexpr int kFewestParts = 4;
constexpr int kMostParts = 1 << 20;
constexpr Bytes kLeastBuffers = mebibytes(64);
constexpr int kLeastSegments = 8;
constexpr double kEstimatesAgree = 0.02;

/// Memory shrinks with the table for as long as rings and read-ahead still fit in it.
Scenario part_of_job(const Scenario& whole, int parts) {
  const PostgresOptions& postgres = whole.postgres;
  const int memory_parts = static_cast<int>(
      std::clamp<std::int64_t>(postgres.shared_buffers.count / kLeastBuffers.count, 1, parts));
  Scenario part = planning::miniature(whole, memory_parts);
  for (std::size_t at = 0; at < whole.dataset.tables.size(); ++at) {
    const TableOptions& table = whole.dataset.tables[at];
    if (planning::shrinks(table))
      part.dataset.tables[at].rows = std::max<std::int64_t>(table.rows / parts, table.partitions);
  }
  const DeadRowOptions& dead = whole.start.dead_rows;
  const bool spread = planning::shrinks(find_table(whole.dataset.tables, dead.table, ""));
  part.start.dead_rows.count = spread ? (dead.count + parts - 1) / parts : dead.count;
  part.start.prior_updates = whole.start.prior_updates / parts;

  const Bytes usable = postgres.version < 17 ? std::min(postgres.maintenance_work_mem, gibibytes(1))
                                             : postgres.maintenance_work_mem;
  part.postgres.maintenance_work_mem = std::max(Bytes{usable.count / parts}, kibibytes(64));
  part.postgres.max_wal_size =
      std::clamp(Bytes{kLeastSegments * postgres.wal_segment_size.count},
                 Bytes{postgres.max_wal_size.count / parts}, postgres.max_wal_size);
  part.storage.data.limits.burst_duration /= parts;
  part.host.network_storage.burst_duration /= parts;
  if (part.storage.wal) part.storage.wal->limits.burst_duration /= parts;
  if (!whole.vacuum.under_load) {
    // Connections divide the buffers that one process may pin.
    part.postgres.max_connections = std::max(
        1, (postgres.max_connections + sim::kOtherProcesses) / memory_parts - sim::kOtherProcesses);
    part.workload.clients = 1;
    part.workload.pools.clear();
  }
  return part;
}

void enlarge_job(Result& result, const Scenario& whole, int parts) {
  const DeadRowOptions& dead = whole.start.dead_rows;
  const auto placed = static_cast<double>(result.scenario.start.dead_rows.count);
  planning::enlarge(result, whole, parts);
  VacuumResult& job = *result.vacuum;
  for (double* figure :
       {&job.start_s, &job.elapsed_s, &job.heap_scan_s, &job.index_s, &job.heap_vacuum_s,
        &job.io_wait_s, &job.wal_wait_s, &job.cost_delay_s, &job.cpu_s, &job.pages_scanned,
        &job.pages_frozen, &job.buffer_hits, &job.buffer_reads, &job.buffers_dirtied,
        &job.wal_records, &job.wal_full_page_images, &job.wal_bytes})
    *figure *= parts;
  // The part's count of dead rows was rounded up.
  const double surplus = placed < static_cast<double>(dead.count)
                             ? placed * parts - static_cast<double>(dead.count)
                             : 0;
  for (double* rows : {&job.rows_removed, &job.rows_not_removable})
    *rows = *rows * parts - (*rows >= placed ? surplus : 0);
}

}  // namespace

int parts_of_job(const Scenario& scenario) {
  const WarmUpOptions& warm_up = scenario.start.warm_up;
  if (scenario.workload.sustained == Sustained::full_size || sim::has_topology(scenario) ||
      scenario.decode.enabled || warm_up.total_transactions > 0 || warm_up.duration > Duration{})
    return 1;
  const Scenario whole = resolve(scenario);
  const VacuumResult all = *estimation::estimate_resolved(whole).vacuum;
  const int most = whole.vacuum.under_load ? planning::shrink_factor(whole) : kMostParts;
  const auto wanted =
      static_cast<unsigned>(std::min<double>(all.buffer_reads / kPagesInAPart, most));
  // The estimate shows whether a part keeps what decides the time, such as indexes that fit in RAM.
  for (auto parts = static_cast<int>(std::bit_floor(wanted)); parts >= kFewestParts; parts /= 2) {
    const VacuumResult one = *estimation::estimate_resolved(part_of_job(whole, parts)).vacuum;
    if (one.index_scans == all.index_scans &&
        std::abs(one.elapsed_s * parts / all.elapsed_s - 1) < kEstimatesAgree)
      return parts;
  }
  return 1;
}

Result simulate_job(const Scenario& scenario, int parts, const RunControl& control) {
  if (parts == 1) return sim::run_once(scenario, control);
  const Scenario whole = resolve(scenario);
  Result result = sim::run_once(part_of_job(whole, parts), control,
                                {[&](Result& part) { enlarge_job(part, whole, parts); }});
  result.scenario = scenario;
  add_notice(result,
             {.code = "simulated_in_part",
              .key = "workload.sustained",
              .text = fmt::format("1/{} of each phase was simulated, and the figures multiplied. "
                                  "Add --full-size to simulate every page.",
                                  parts)});
  return result;
}

}  // namespace pgwhatif
