#include <fmt/core.h>

#include <algorithm>

#include "postgres/history.hpp"
#include "results/codes.hpp"
#include "results/notices.hpp"
#include "results/text_format.hpp"
#include "simulation/collect.hpp"

namespace pgwhatif::sim {
namespace {

void warn_of_unmodelled(Run& run, Notices& notices) {
  const Scenario& scenario = run.scenario;
  if (run.decoder && scenario.postgres.wal_level != WalLevel::logical) {
    notices.push_back(
        {.code = "wal_level_raised",
         .key = "postgres.wal_level",
         .text = "Decoding needs postgres.wal_level = logical, so the run used that."});
  }
  const DecodeOptions& decode = scenario.decode;
  if (scenario.measure != Measure::decode &&
      decode.backlog_transactions + decode.backlog_size.count > 0) {
    notices.push_back({.code = "decode_backlog_ignored",
                       .key = "measure",
                       .text = "The decoding backlog is ignored unless measure = \"decode\"."});
  }
  for (const TableOptions& table : scenario.dataset.tables) {
    if (table.row_width <= kibibytes(2)) continue;
    notices.push_back(
        {.code = "wide_rows",
         .key = "dataset.tables",
         .text = fmt::format("Rows of {} are wide enough for TOAST, but each is kept in one "
                             "page. Move what is stored out of line from row_width to toast.",
                             table.name)});
  }
  if (run.vacuum && run.host.table(scenario.vacuum.table).indexes().size() > 1) {
    notices.push_back({.code = "serial_index_vacuum",
                       .key = "vacuum",
                       .text = "Indexes are vacuumed one after another, as with PARALLEL 0."});
  }
  if (run.host.pool().size() > scenario.postgres.shared_buffers.count / kPageSize) {
    notices.push_back(
        {.code = "buffers_all_pinned",
         .key = "postgres.shared_buffers",
         .text = "Every shared buffer was pinned at once. PostgreSQL would have raised an error."});
  }
}

void warn_of_caches(Run& run, const Result& result, Notices& notices) {
  Machine& machine = run.host.machine();
  const PageLists& cached = machine.cache().lists();
  if (run.scenario.start.cache == CacheStart::cold && result.per_transaction.device_reads > 0.01 &&
      cached.size() < cached.capacity() * 9 / 10) {
    notices.push_back(
        {.code = notice_code::kCacheFilling,
         .key = "start.cache",
         .text = fmt::format("Transient: the page cache was still filling, and ended {} full. Add "
                             "--sustained for the lasting figure.",
                             format_percent(ratio(cached.size(), cached.capacity())))});
  }
  const std::int64_t dirtied = run.own.clients->usage().buffers_dirtied;
  if (dirtied == 0) return;
  if (run.scenario.start.cache == CacheStart::steady) {
    const auto began_inside = [](const CheckpointResult& checkpoint) {
      return checkpoint.start_s > 0;
    };
    if (std::any_of(result.checkpoints.begin(), result.checkpoints.end(), began_inside)) return;
    notices.push_back({.code = notice_code::kPartOfACycle,
                       .key = "workload.duration",
                       .text = "Transient: the run covers less than one checkpoint cycle, from its "
                               "start, where full-page images are most frequent. Make "
                               "workload.duration a multiple of the cycle."});
    return;
  }
  const DeviceCounters& device = machine.data_device().counters;
  const std::int64_t written =
      (device.writes().bytes - device.of(IoCause::wal_write).bytes) / kPageSize;
  if (ratio(written, dirtied) < 0.8) {
    notices.push_back(
        {.code = notice_code::kUnwrittenPages,
         .key = "start.cache",
         .text = fmt::format("Transient: only {} of the pages that the run dirtied have been "
                             "written, so the device has yet to pay for the rest. Add "
                             "--sustained for the lasting figure.",
                             format_percent(ratio(written, dirtied)))});
  }
}

void warn_of_tables(Run& run, Notices& notices) {
  if (run.scenario.start.table == TableStart::aged) return;
  for (const NodeDemand& demand : run.own.clients->mix().demands(run.host.shapes())) {
    const Table& table = run.host.tables()[demand.node->table];
    if (demand.write == nullptr || !demand.write->updates() ||
        !demand.write->changed_indexes.empty() || table.options().fillfactor < 100)
      continue;
    // Once rows have had a few updates each, their loading explains nothing.
    const Heap& heap = table.heap();
    if (heap.statistics.updates == 0 ||
        heap.statistics.updates > kUpdatesToSettle * table.options().rows ||
        ratio(heap.statistics.hot_updates, heap.statistics.updates) > 0.9)
      continue;
    return notices.push_back(
        {.code = notice_code::kFreshTable,
         .key = "start.table",
         .text = fmt::format(
             "Transient: {} of the updates of {} were HOT, because its pages are still full from "
             "loading. That share rises as each page loses a row. Set start.table = \"aged\" for "
             "the long run.",
             format_percent(ratio(heap.statistics.hot_updates, heap.statistics.updates)),
             table.options().name)});
  }
}

bool falls_behind(const auto& clients) {
  return clients.backlog_transactions > std::max<std::int64_t>(100, clients.transactions / 50);
}

void warn_of_outcome(Run& run, const Result& result, Notices& notices) {
  for (const DeviceResult& device : result.devices) {
    if (!device.burst_ends_s) continue;
    notices.push_back(
        {.code = notice_code::kBurstCredits,
         .key = "storage." + device.name + ".burst_duration",
         .text =
             fmt::format("Transient: the {} device runs on burst credits, which {} out after {}.",
                         device.name, *device.burst_ends_s <= result.elapsed_s ? "ran" : "will run",
                         format_seconds(*device.burst_ends_s))});
  }
  if (falls_behind(result)) {
    notices.push_back(
        {.code = notice_code::kArrivalBacklog,
         .key = "workload.rate",
         .text = fmt::format("Overload: {} arrivals were still waiting at the end, so latency "
                             "grows with the length of the run.",
                             format_number(static_cast<double>(result.backlog_transactions)))});
  }
  for (const PoolResult& pool : result.pools) {
    if (!falls_behind(pool)) continue;
    notices.push_back(
        {.code = "pool_backlog",
         .key = "workload.pools",
         .text = fmt::format("Overload: {} arrivals of the pool {} were still waiting at the end.",
                             format_number(static_cast<double>(pool.backlog_transactions)),
                             pool.name)});
  }
  std::int64_t deadlocks = result.deadlocks;
  for (const PoolResult& pool : result.pools) deadlocks += pool.deadlocks;
  if (deadlocks > 0) {
    notices.push_back(
        {.code = "deadlocks",
         .text = fmt::format("{} transactions were aborted by deadlocks.", deadlocks)});
  }
  if (result.sustained && !result.sustained->settled && !falls_behind(result)) {
    notices.push_back({.code = notice_code::kUnsettled,
                       .key = "workload.sustained",
                       .text = fmt::format("TPS or p99 had not settled after {} periods of whole "
                                           "checkpoint cycles. See their errors, and the timeline.",
                                           result.sustained->periods)});
  }
  if (!run.finished()) {
    notices.push_back(
        {.code = "unfinished",
         .text = fmt::format("The work was not finished after {}, where the run stops.",
                             format_seconds(result.elapsed_s))});
  }
}

}  // namespace

Notices unmodelled_settings(const PostgresOptions& postgres) {
  Notices notices;
  for (const auto& [name, value] : postgres.unmodelled) {
    notices.push_back({.code = "unmodelled_setting",
                       .key = "postgres." + name,
                       .text = fmt::format("postgres.{} = {} is not modelled.", name, value)});
  }
  return notices;
}

void collect_warnings(Run& run, Result& result) {
  Notices notices = unmodelled_settings(run.scenario.postgres);
  warn_of_unmodelled(run, notices);
  if (run.scenario.measure == Measure::transactions) {
    warn_of_caches(run, result, notices);
    warn_of_tables(run, notices);
  }
  warn_of_outcome(run, result, notices);
  add_notices(result, notices);
}

}  // namespace pgwhatif::sim
