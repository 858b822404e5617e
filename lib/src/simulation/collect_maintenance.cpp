#include <algorithm>
#include <cmath>

#include "simulation/collect.hpp"

namespace pgwhatif::sim {
namespace {

void collect_relations(Run& run, const Table& table, Result& result) {
  const int owner = table.shape().owner;
  const bool toast = owner != TableShape::kNone;
  const auto add = [&](const char* kind, const std::string& name, std::int64_t pages,
                       BufferReads reads) {
    result.relations.push_back({(toast ? run.host.shapes()[owner] : table.shape()).options.name,
                                kind, name, static_cast<double>(pages) * kPageSize,
                                static_cast<double>(reads.all),
                                static_cast<double>(reads.by_clients)});
  };
  add(toast ? "toast" : "heap", "", table.heap().fork().pages(), table.heap_buffer_reads());
  for (const auto& index : table.indexes()) {
    add(toast ? "toast index" : "index", index->shape().options.name, index->pages(),
        index->buffer_reads());
  }
}

/// With its indexes and its TOAST table.
double growth_of(Run& run, const Table& table) {
  double pages = 0;
  for (const Table& part : run.host.tables()) {
    const int owner = part.shape().owner;
    if (&(owner == TableShape::kNone ? part : run.host.tables()[owner]) != &table) continue;
    const TableStatistics& rows = part.heap().statistics;
    pages += ratio(rows.live_rows - rows.rows_at_origin, rows.live_rows) *
             static_cast<double>(part.needed_pages() + part.index_pages());
  }
  return std::max(0.0, ratio(pages * kPageSize, to_seconds(run.elapsed())));
}

void collect_tables(Run& run, Result& result) {
  for (const Table& table : run.host.tables()) {
    collect_relations(run, table, result);
    if (table.shape().owner != TableShape::kNone) continue;
    const TableStatistics& statistics = table.heap().statistics;
    const std::int64_t pages = table.heap().fork().pages();
    result.tables.push_back(
        {.name = table.options().name,
         .rows = static_cast<double>(statistics.live_rows),
         .dead_rows = static_cast<double>(std::max<std::int64_t>(0, statistics.dead_rows)),
         .heap_bytes = static_cast<double>(pages) * kPageSize,
         .index_bytes = static_cast<double>(table.index_pages()) * kPageSize,
         .bloat_ratio =
             std::max(0.0, 1 - ratio(std::max<std::int64_t>(1, table.needed_pages()), pages)),
         .hot_update_ratio = mean_over(statistics.hot_updates, statistics.updates),
         .growth_bytes_per_s = growth_of(run, table)});
  }
}

void collect_checkpoints(Run& run, Result& result) {
  const Time now = run.engine.now();
  for (const Checkpoint& checkpoint : run.host.checkpointer().history()) {
    if (checkpoint.end <= run.origin || checkpoint.start >= now) continue;
    const Time written = std::min(checkpoint.written, now);
    result.checkpoints.push_back({.cause = checkpoint.requested ? "wal" : "time",
                                  .start_s = to_seconds(checkpoint.start - run.origin),
                                  .buffers = static_cast<double>(checkpoint.buffers),
                                  .write_s = to_seconds(written - checkpoint.start),
                                  .sync_s = to_seconds(std::min(checkpoint.end, now) - written),
                                  .finished = checkpoint.end != kNever});
  }
  if (run.in_checkpoints.count() == 0) return;
  result.p99_in_checkpoints_ms = summarise(run.in_checkpoints).p99;
  if (run.outside_checkpoints.count() == 0) return;
  result.p99_outside_checkpoints_ms = summarise(run.outside_checkpoints).p99;
}

/// Behind a job's lock nothing finishes, so those that still wait count with their waits so far.
double p99_with_waiting(Run& run, const Result& result) {
  std::vector<Time> starts = run.own.clients->running_since();
  const auto waiting = static_cast<double>(std::ssize(starts) + result.backlog_transactions);
  const double slowest = 0.01 * (waiting + static_cast<double>(result.transactions));
  if (starts.empty() || waiting <= slowest) return result.latency_ms.p99;
  std::ranges::sort(starts);
  const Time start = starts[std::min(static_cast<std::size_t>(slowest), starts.size() - 1)];
  const double waited_ms = to_milliseconds(run.engine.now() - start) * (1 - slowest / waiting);
  // A lock is held for as long as the whole job takes.
  const bool locked_out = waited_ms > 500 * result.elapsed_s;
  return std::fmax(result.latency_ms.p99, waited_ms * (locked_out ? run.purpose.parts : 1));
}

JobImpact collect_impact(Run& run, const Result& result) {
  return {.tps_before = mean_over(run.before_job.count(), to_seconds(run.time_before_job)),
          .tps_during = result.tps,
          .p99_before_ms = summarise(run.before_job).p99,
          .p99_during_ms = p99_with_waiting(run, result)};
}

DecodeResult collect_decode(Run& run, const Result& whole) {
  const Decoder& decoder = *run.decoder;
  const std::vector<double>& lags = whole.timeline.at("decode_lag_bytes");
  const auto lag = static_cast<double>(decoder.lag_bytes());
  DecodeResult result{.elapsed_s = whole.elapsed_s,
                      .bytes = static_cast<double>(decoder.decoded_bytes() - run.decoded_at_origin),
                      .spilled_bytes = static_cast<double>(decoder.spilled_bytes()),
                      .lag_bytes = lag,
                      .lag_s = lag > 0 ? to_seconds(decoder.lag()) : 0,
                      .peak_retained_bytes = static_cast<double>(decoder.backlog_bytes())};
  result.bytes_per_s = ratio(result.bytes, result.elapsed_s);
  for (const double each : lags)
    result.peak_retained_bytes = std::max(result.peak_retained_bytes, each);

  Machine& machine = run.host.machine();
  const auto size = static_cast<double>(machine.wal_device().options().size.count);
  const double growth =
      lags.size() < 2 ? 0 : (lag - lags[lags.size() / 2 - 1]) / (whole.elapsed_s / 2);
  if (size > 0 && growth > 0 && result.lag_s >= 1) {
    const double used = lag + (machine.has_wal_device() ? 0 : whole.caches.dataset_bytes);
    result.disk_full_s = std::max(0.0, whole.elapsed_s + (size - used) / growth);
  }
  return result;
}

}  // namespace

void collect_maintenance(Run& run, Result& result) {
  collect_tables(run, result);
  collect_checkpoints(run, result);
  if (run.job) run.job->report(result);
  if (run.job && run.own.clients) result.job_impact = collect_impact(run, result);
  if (run.scenario.postgres.autovacuum && run.own.clients && result.wal.bytes > 0) {
    collect_autovacuum(run, result);
  }
  if (run.decoder) result.decode = collect_decode(run, result);
}

}  // namespace pgwhatif::sim
