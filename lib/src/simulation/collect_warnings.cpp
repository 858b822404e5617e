#include <fmt/core.h>

#include <algorithm>

#include "results/text_format.hpp"
#include "simulation/collect.hpp"

namespace pgwhatif::sim {
namespace {

using Warnings = std::vector<std::string>;

void warn_of_unmodelled(Run& run, Warnings& warnings) {
  const Scenario& scenario = run.scenario;
  for (const auto& [name, value] : scenario.postgres.unmodelled) {
    warnings.push_back(fmt::format("postgres.{} = {} is not modelled.", name, value));
  }
  if (run.decoder && scenario.postgres.wal_level != WalLevel::logical) {
    warnings.emplace_back("Decoding needs postgres.wal_level = logical, so the run used that.");
  }
  const DecodeOptions& decode = scenario.decode;
  if (scenario.measure != Measure::decode &&
      decode.backlog_transactions + decode.backlog_size.count > 0) {
    warnings.emplace_back("The decoding backlog is ignored unless measure = \"decode\".");
  }
  for (const TableOptions& table : scenario.dataset.tables) {
    if (table.row_width <= kibibytes(2)) continue;
    warnings.push_back(fmt::format(
        "Rows of {} are wide enough for TOAST, which is not modelled: each is kept in one page.",
        table.name));
  }
  if (run.vacuum && run.host.table(scenario.vacuum.table).indexes().size() > 1) {
    warnings.emplace_back("Indexes are vacuumed one after another, as with PARALLEL 0.");
  }
  if (run.host.pool().size() > scenario.postgres.shared_buffers.count / kPageSize) {
    warnings.emplace_back(
        "Every shared buffer was pinned at once. PostgreSQL would have raised an error.");
  }
}

void warn_of_caches(Run& run, const Result& result, Warnings& warnings) {
  Machine& machine = run.host.machine();
  const PageLists& cached = machine.cache().lists();
  if (run.scenario.start.cache == CacheStart::cold && result.per_transaction.device_reads > 0.01 &&
      cached.size() < cached.capacity() * 9 / 10) {
    warnings.push_back(
        fmt::format("Transient: the page cache was still filling, and ended {} full. Set "
                    "start.cache = \"steady\" for the "
                    "sustained figure.",
                    format_percent(ratio(cached.size(), cached.capacity()))));
  }
  const std::int64_t dirtied = run.clients->usage().buffers_dirtied;
  if (dirtied == 0) return;
  if (run.scenario.start.cache == CacheStart::steady) {
    const auto began_inside = [](const CheckpointResult& checkpoint) {
      return checkpoint.start_s > 0;
    };
    if (std::any_of(result.checkpoints.begin(), result.checkpoints.end(), began_inside)) return;
    warnings.emplace_back(
        "Transient: the run covers less than one checkpoint cycle, from its start, where full-page "
        "images are "
        "most frequent. Make workload.duration a multiple of the cycle.");
    return;
  }
  const DeviceCounters& device = machine.data_device().counters;
  const std::int64_t written =
      (device.writes().bytes - device.of(IoCause::wal_write).bytes) / kPageSize;
  if (ratio(written, dirtied) < 0.8) {
    warnings.push_back(
        fmt::format("Transient: only {} of the pages that the run dirtied have been written, so "
                    "the device has yet to pay "
                    "for the rest. Set start.cache = \"steady\" for the sustained figure.",
                    format_percent(ratio(written, dirtied))));
  }
}

void warn_of_tables(Run& run, Warnings& warnings) {
  if (run.scenario.start.table == TableStart::aged) return;
  for (const TransactionType& type : run.clients->mix().types()) {
    for (const Step& step : type.steps) {
      const bool updates =
          step.access.change == RowChange::update || step.access.change == RowChange::upsert;
      if (!updates || step.access.changed_index != RowAccess::kNoIndex ||
          step.table->options().fillfactor < 100)
        continue;
      const Heap& heap = step.table->heap();
      if (heap.statistics.updates == 0 ||
          ratio(heap.statistics.hot_updates, heap.statistics.updates) > 0.9)
        continue;
      return warnings.push_back(fmt::format(
          "Transient: {} of the updates of {} were HOT, because its pages are still full from "
          "loading. That share "
          "rises as each page loses a row. Set start.table = \"aged\" for the long run.",
          format_percent(ratio(heap.statistics.hot_updates, heap.statistics.updates)),
          step.table->options().name));
    }
  }
}

void warn_of_outcome(Run& run, const Result& result, Warnings& warnings) {
  for (const DeviceResult& device : result.devices) {
    if (!device.burst_ends_s) continue;
    warnings.push_back(
        fmt::format("Transient: the {} device runs on burst credits, which {} out after {}.",
                    device.name, *device.burst_ends_s <= result.elapsed_s ? "ran" : "will run",
                    format_seconds(*device.burst_ends_s)));
  }
  if (result.backlog_transactions > std::max<std::int64_t>(100, result.transactions / 50)) {
    warnings.push_back(
        fmt::format("Overload: {} arrivals were still waiting at the end, so latency grows with "
                    "the length of the run.",
                    format_number(static_cast<double>(result.backlog_transactions))));
  }
  if (result.deadlocks > 0) {
    warnings.push_back(fmt::format("{} transactions were aborted by deadlocks.", result.deadlocks));
  }
  if (!run.finished()) {
    warnings.push_back(fmt::format("The work was not finished after {}, where the run stops.",
                                   format_seconds(result.elapsed_s)));
  }
}

}  // namespace

std::vector<std::string> collect_warnings(Run& run, const Result& result) {
  Warnings warnings;
  warn_of_unmodelled(run, warnings);
  if (run.scenario.measure == Measure::transactions) {
    warn_of_caches(run, result, warnings);
    warn_of_tables(run, warnings);
  }
  warn_of_outcome(run, result, warnings);
  return warnings;
}

}  // namespace pgwhatif::sim
