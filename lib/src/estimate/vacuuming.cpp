#include "estimate/vacuuming.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "access/server_rules.hpp"
#include "access/wal_sizes.hpp"
#include "hardware/limit_names.hpp"
#include "kernel/machine.hpp"
#include "postgres/history.hpp"
#include "results/diagnosis.hpp"

namespace pgwhatif::estimation {
namespace {

using namespace sim;

/// What a pass finds in a table or a partition.
struct Garbage {
  double pages = 1;     // Over which it is spread,
  double dirty = 0;     // and those of them that have any.
  double items = 0;     // That indexes point to.
  double pruned = 0;    // Versions that go without a trace.
  double appended = 0;  // Pages of new rows.
  bool at_random = true;
  double partitions = 1;
  double cached = 0;  // The share of the table's pages that need no device.
};

/// One of the three. Pages that are read, or dirtied, lie in runs of the given length.
struct Sweep {
  double read = 0;
  double read_run = HUGE_VAL;
  double uncached = 0;
  double dirtied = 0;
  double dirtied_run = HUGE_VAL;
  double images = 0;
  double wal_bytes = 0;
  double cpu_s = 0;
};

double run_at(double density, bool at_random) {
  if (density >= 1) return HUGE_VAL;
  return at_random ? 1 / (1 - density) : 1;
}

double index_passes(const Garbage& found, const TableShape& table, const PostgresOptions& postgres,
                    Bytes memory) {
  if (found.items < 1 || table.indexes.empty()) return 0;
  const double bytes =
      postgres.version < 17
          ? 6 * found.items
          : found.dirty * (8 + (found.items > 3 * found.dirty ? 16 + table.rows_per_page / 8 : 0));
  if (found.dirty < kBypassPageShare * table.heap_pages() / found.partitions &&
      bytes < mebibytes(32).count)
    return 0;
  if (postgres.version < 17) memory = std::min(memory, gibibytes(1));
  return std::ceil(bytes / static_cast<double>(memory.count));
}

std::array<Sweep, 3> sweeps_of(const Garbage& found, int number, const Scenario& scenario,
                               const Database& database, double passes, double cache_pages) {
  const TableShape& table = database.tables[number];
  const CpuCosts& costs = scenario.host.cpu;
  const double density = found.dirty / found.pages;
  // Only a gap of 32 pages or more is skipped.
  const double gap = kShortestSkip;
  const double skipped = found.at_random
                             ? std::pow(1 - density, gap) * (1 + gap * density - density)
                             : (density * gap < 1 ? 1 - density : 0);
  const double changed = found.dirty + found.appended;
  const double dirty_run = run_at(density, found.at_random);
  const double heap_image = database.relations[database.heap_of(number)].image_bytes;
  const auto page_work_s = [&](double pages, double dirtied) {
    return to_seconds(costs.page_read + costs.buffer_hit) * pages +
           to_seconds(costs.vacuum_page + costs.page_write) * dirtied;
  };
  Sweep scan{.read = found.pages * (1 - skipped) + found.appended,
             .dirtied = changed,
             .dirtied_run = dirty_run,
             .images = changed};
  scan.read_run =
      skipped > 0
          ? std::max(1.0, (1 - skipped) /
                              std::max(density * std::pow(1 - density, found.at_random ? gap : 0),
                                       1e-12))
          : HUGE_VAL;
  scan.uncached = scan.read * (1 - found.cached);
  // An image leaves out the room that pruning has made.
  const double kept = 1 - std::min(1.0, found.items / std::max(changed * table.rows_per_page, 1.0));
  const bool hints = scenario.postgres.data_checksums || scenario.postgres.wal_log_hints;
  scan.wal_bytes =
      changed * (heap_image * (hints ? 1 : kept) + wal_size::kVacuum + wal_size::kVisible) +
      2 * (found.items + found.pruned);
  scan.cpu_s = page_work_s(scan.read, changed) +
               scan.read * table.rows_per_page * to_seconds(costs.vacuum_row);
  if (passes == 0) return {scan, Sweep{}, Sweep{}};

  Sweep indexes;
  double leaves_in_all = 0;
  for (int at = 0; at < std::ssize(table.indexes); ++at) {
    const IndexShape& index = table.indexes[at];
    if (index.options.method == IndexMethod::brin) continue;
    const double leaves = static_cast<double>(index.leaves()) / found.partitions;
    const double reach = std::lerp(
        1, std::min(1.0, found.pages * found.partitions / table.heap_pages()), index.correlation);
    const double entries = found.items * index.options.row_share * index.options.keys_per_row;
    const double per_leaf = entries / std::max(leaves * reach, 1.0);
    const double hit = found.at_random ? -std::expm1(-per_leaf) : std::min(1.0, per_leaf);
    leaves_in_all += leaves;
    indexes.dirtied += leaves * reach * hit;
    indexes.dirtied_run = std::min(indexes.dirtied_run, run_at(hit, found.at_random));
    indexes.wal_bytes += leaves * reach * hit *
                             (database.relations[database.leaves_of(number, at)].image_bytes *
                                  (1 - std::min(1.0, per_leaf * index.leaves_per_entry)) +
                              wal_size::kVacuum) +
                         2 * entries;
    indexes.cpu_s +=
        passes * leaves * index.entries_per_leaf * to_seconds(costs.vacuum_index_entry);
  }
  const bool fits = (scan.read + scan.wal_bytes / kPageSize) / passes + leaves_in_all < cache_pages;
  indexes.read = passes * leaves_in_all;
  indexes.uncached = (fits ? leaves_in_all : indexes.read) * (1 - found.cached);
  indexes.images = indexes.dirtied;
  indexes.cpu_s += page_work_s(indexes.read, indexes.dirtied);
  const Sweep heap{
      .read = found.dirty,
      .read_run = dirty_run,
      .uncached = fits ? 0 : found.dirty * (1 - found.cached),
      .dirtied = found.dirty,
      .dirtied_run = dirty_run,
      .wal_bytes = found.dirty * wal_size::kVacuum + 2 * found.items,
      .cpu_s = page_work_s(found.dirty, found.dirty) +
               found.dirty * table.rows_per_page * kept * to_seconds(costs.vacuum_row)};
  return {scan, indexes, heap};
}

DeviceUse use_of(const Sweep& sweep, const DeviceOptions& device) {
  const auto in_pages = [](Bytes size) {
    return std::max(1.0, static_cast<double>(size.count) / kPageSize);
  };
  const auto requests = [&](double pages, double run, Bytes largest) {
    // A volume may count adjacent large requests as one.
    const bool merges =
        device.sequential_merge_size.count > 0 && run >= in_pages(device.sequential_merge_size);
    return Io{pages / std::min(run, in_pages(merges ? device.max_request_size : largest)), pages};
  };
  return {requests(sweep.uncached, sweep.read_run, device.readahead),
          requests(sweep.dirtied, sweep.dirtied_run, device.max_request_size),
          requests(sweep.wal_bytes / kPageSize, HUGE_VAL, device.max_request_size)};
}

/// As `start` leaves the table.
Garbage garbage_at_start(const Scenario& scenario, const TableShape& table, bool has_dead_rows) {
  const StartOptions& start = scenario.start;
  const auto pages = static_cast<double>(std::max<std::int64_t>(table.heap_pages(), 1));
  const double row = table.page.item_bytes + PageGeometry::kPointerBytes;
  const double room = std::floor((table.page.usable_bytes - table.rows_per_page * row) / row);
  const double updates = start.prior_updates > 0 ? static_cast<double>(start.prior_updates)
                         : start.table == TableStart::aged ? kUpdatesToSettle * table.options.rows
                                                           : 0;
  Garbage found{.pages = pages, .dirty = -pages * std::expm1(-updates / pages)};
  found.items = room < 1 ? found.dirty : 0;
  found.pruned = found.dirty;
  found.appended = found.items * table.pages_per_row;
  if (const DeadRowOptions& dead = start.dead_rows; has_dead_rows && dead.count > 0) {
    const auto rows =
        static_cast<double>(std::min(dead.count, divide_up(table.options.rows, dead.stride)));
    const double reach = std::clamp(rows * dead.stride * table.pages_per_row, 1.0, pages);
    const double touched = std::min(rows, reach);
    const bool deleted = dead.cause == DeadRowCause::delete_;
    const double unchained = deleted ? rows : std::max(0.0, rows - touched * room);
    if (updates == 0) found = {.pages = reach, .at_random = false};
    found.dirty += touched * (1 - found.dirty / found.pages);
    found.items += unchained;
    found.pruned += rows - unchained;
    if (!deleted) found.appended += unchained * table.pages_per_row;
  }
  if (scenario.vacuum.freeze && !scenario.dataset.frozen)
    found = {pages, pages, found.items, found.pruned};
  return found;
}

std::array<Sweep, 3> autovacuum_sweeps(const Scenario& scenario, const Database& database,
                                       int number, const DueVacuum& due) {
  const PostgresOptions& postgres = scenario.postgres;
  const double pages = database.relations[database.heap_of(number)].pages;
  const Garbage found{.pages = pages,
                      .dirty = -pages * std::expm1(-due.changed_rows / pages),
                      .items = due.dead_rows,
                      .cached = std::min(1.0, due.cache_pages / database.pages())};
  const double passes =
      index_passes(found, database.tables[number], postgres,
                   postgres.autovacuum_work_mem.value_or(postgres.maintenance_work_mem));
  return sweeps_of(found, number, scenario, database, passes, due.cache_pages);
}

class VacuumTiming {
 public:
  VacuumTiming(const Scenario& scenario, const Devices& devices, double cache_pages,
               VacuumThrottle throttle)
      : scenario_(scenario),
        postgres_(scenario.postgres),
        devices_(devices),
        throttle_(throttle),
        unwritten_(static_cast<double>(
            dirty_background_threshold(scenario.host.kernel, nearest(cache_pages)))) {}

  /// Returns its time: that of its own steps in a row, or of the device's tightest limit.
  double add(const Sweep& sweep, VacuumResult& result) {
    DeviceUse use = use_of(sweep, scenario_.storage.data);
    // What the kernel has not begun to write by the end costs nothing.
    const double spared = std::min(unwritten_, use.writes.pages);
    unwritten_ -= spared;
    if (spared > 0) use.writes = use.writes * (1 - spared / use.writes.pages);
    const CpuCosts& costs = scenario_.host.cpu;
    const double cpu_s =
        (sweep.cpu_s + use.wal.pages * to_seconds(costs.wal_page) +
         sweep.images * to_seconds(image_compression(postgres_.wal_compression, costs).cost)) /
        costs.speed;
    const double ring =
        std::max(1.0, static_cast<double>(postgres_.vacuum_buffer_usage_limit.count) / kPageSize);
    const double flushes = postgres_.vacuum_buffer_usage_limit.count > 0 && postgres_.fsync
                               ? std::min(sweep.dirtied, sweep.read / ring)
                               : 0;
    const double flush_pages =
        flushes > 0 ? std::min(use.wal.pages / flushes, devices_.wal_request_pages) : 0;
    const double wal_s = flushes * (devices_.wal.first_page_s + devices_.flush_s +
                                    flush_pages * devices_.wal.further_page_s);
    const double delay_s =
        to_seconds(throttle_.delay) / throttle_.limit *
        (sweep.read * postgres_.vacuum_cost_page_miss +
         sweep.dirtied * (postgres_.vacuum_cost_page_dirty + postgres_.vacuum_cost_page_hit));
    const double at_once = reads_at_once(sweep, ring);
    const double reads_s = (use.reads.requests * devices_.read.first_page_s +
                            use.reads.pages * devices_.read.further_page_s) /
                           at_once;
    const double own_s = cpu_s + wal_s + delay_s;
    double seconds = at_once > 1 ? std::max(own_s, reads_s + wal_s) : own_s + reads_s;
    spend(limit_named(DeviceLimit::latency, true, false), seconds - own_s);
    spend(limit_named(DeviceLimit::latency, !scenario_.storage.wal, true), wal_s);
    spend(cpu_limit(0, 1), cpu_s);
    spend(kCostLimit, delay_s);
    use.wal.requests += flushes;
    const Capacity& tightest = *std::ranges::max_element(
        devices_.capacities, {}, [&](const Capacity& each) { return each.time_for(use); });
    spend(tightest.limit, tightest.time_for(use) - seconds);
    seconds = std::max(seconds, tightest.time_for(use));
    for (const Capacity& each : devices_.capacities) busy_s_[each.limit.key] += each.time_for(use);
    result.cpu_s += cpu_s;
    result.wal_wait_s += wal_s;
    result.cost_delay_s += delay_s;
    result.io_wait_s += seconds - own_s;
    result.buffer_reads += sweep.read;
    result.buffers_dirtied += sweep.dirtied;
    result.wal_full_page_images += sweep.images;
    result.wal_bytes += sweep.wal_bytes;
    return seconds;
  }

  std::vector<Limit> limits(double elapsed_s) const {
    std::vector<Limit> all;
    for (auto [key, limit] : limits_) {
      limit.time_share /= elapsed_s;
      if (busy_s_.contains(key)) limit.utilisation = busy_s_.at(key) / elapsed_s;
      all.push_back(limit);
    }
    return all;
  }

 private:
  [[nodiscard]] double reads_at_once(const Sweep& sweep, double ring) const {
    const double readahead =
        static_cast<double>(scenario_.storage.data.readahead.count) / kPageSize;
    const double by_kernel = sweep.read_run > readahead && readahead > 1 ? 2 : 1;
    if (postgres_.version < 18) return by_kernel;
    const double pins = std::min<double>(
        pins_per_process(postgres_, postgres_.shared_buffers.count / kPageSize), ring / 2);
    const double each =
        std::min(sweep.read_run, static_cast<double>(postgres_.io_combine_limit.count) / kPageSize);
    const double streamed = std::min<double>(pins / each, postgres_.maintenance_io_concurrency);
    if (sweep.read_run > readahead && postgres_.io_method == IoMethod::sync) return by_kernel;
    return std::max(by_kernel, postgres_.io_method == IoMethod::worker
                                   ? std::min<double>(streamed, postgres_.io_workers)
                                   : streamed);
  }

  void spend(const Limit& limit, double seconds) {
    if (seconds > 0) limits_.try_emplace(limit.key, limit).first->second.time_share += seconds;
  }

  const Scenario& scenario_;
  const PostgresOptions& postgres_;
  const Devices& devices_;
  VacuumThrottle throttle_;
  double unwritten_;
  std::map<std::string, Limit> limits_;
  std::map<std::string, double> busy_s_;
};

}  // namespace

Upkeep autovacuum_upkeep(const Scenario& scenario, const Database& database,
                         std::span<const RowChanges> changes, const Traffic& traffic) {
  const PostgresOptions& postgres = scenario.postgres;
  const double cached = std::min(1.0, traffic.page_cache_pages / database.pages());
  const double nap_s = to_seconds(postgres.autovacuum_naptime);
  Upkeep upkeep;
  for (int number = 0; postgres.autovacuum && number < std::ssize(database.tables); ++number) {
    const TableShape& table = database.tables[number];
    const RowChanges& rate = changes[number];
    if (!table.options.autovacuum.enabled) continue;
    const auto rows = static_cast<double>(table.options.rows);
    const double pages = database.relations[database.heap_of(number)].pages;
    const double analyses =
        std::min(1 / nap_s, (rate.inserted + rate.updated + rate.deleted) /
                                (analyze_threshold(postgres, table.options.autovacuum, rows) + 1));
    if (pages > kAnalyzePages)
      upkeep.io.reads += Io{1, 1} * (analyses * kAnalyzePages * (1 - cached));
    const double dying = rate.unchained + rate.deleted;
    if (dying <= 0) continue;
    const double period_s =
        std::max(nap_s, vacuum_threshold(postgres, table.options.autovacuum, rows) / dying);
    const DueVacuum due{.dead_rows = dying * period_s,
                        .changed_rows = (rate.updated + rate.deleted) * period_s,
                        .cache_pages = traffic.page_cache_pages};
    for (const Sweep& sweep : autovacuum_sweeps(scenario, database, number, due)) {
      const DeviceUse use = use_of(sweep, scenario.storage.data);
      upkeep.io.reads += use.reads * (1 / period_s);
      upkeep.io.writes += use.writes * (1 / period_s);
      upkeep.io.wal += use.wal * (1 / period_s);
      upkeep.cpu_s += sweep.cpu_s / period_s;
    }
  }
  return upkeep;
}

double autovacuum_pass_s(const Server& server, int table, const DueVacuum& due, double read_s) {
  Devices loaded = server.devices;
  loaded.read.first_page_s = std::max(loaded.read.first_page_s, read_s);
  VacuumTiming timing(server.scenario, loaded, due.cache_pages,
                      autovacuum_throttle(server.scenario.postgres,
                                          server.database.tables[table].options.autovacuum));
  VacuumResult sums;
  double seconds = 0;
  for (const Sweep& sweep : autovacuum_sweeps(server.scenario, server.database, table, due))
    seconds += timing.add(sweep, sums);
  return seconds;
}

void estimate_vacuum(const Scenario& scenario, const Database& database, const Devices& devices,
                     Result& result) {
  const PostgresOptions& postgres = scenario.postgres;
  const int number = table_named(database.tables, scenario.vacuum.table);
  const TableShape& table = database.tables[number];
  const bool cold = scenario.start.cache == CacheStart::cold;
  const auto cache =
      static_cast<double>(cache_pages(scenario.host, cold ? Bytes{} : postgres.shared_buffers));
  Garbage found = garbage_at_start(
      scenario, table, table_named(database.tables, scenario.start.dead_rows.table) == number);
  found.cached = cold ? 0 : std::min(1.0, cache / database.pages());
  const double passes = index_passes(found, table, postgres, postgres.maintenance_work_mem);
  const auto [scan, indexes, heap] = sweeps_of(found, number, scenario, database, passes, cache);

  VacuumResult& vacuum =
      result.vacuum.emplace(VacuumResult{.table = table.options.name,
                                         .finished = true,
                                         .index_scans = passes,
                                         .pages_scanned = scan.read,
                                         .pages_frozen = NAN,
                                         .rows_removed = found.items + found.pruned,
                                         .buffer_hits = NAN,
                                         .wal_records = NAN});
  VacuumTiming timing(scenario, devices, cache,
                      {postgres.vacuum_cost_delay, postgres.vacuum_cost_limit});
  vacuum.heap_scan_s = timing.add(scan, vacuum);
  vacuum.index_s = timing.add(indexes, vacuum);
  vacuum.heap_vacuum_s = timing.add(heap, vacuum);
  result.elapsed_s = vacuum.elapsed_s = vacuum.heap_scan_s + vacuum.index_s + vacuum.heap_vacuum_s;
  result.cpu_busy_cores = vacuum.elapsed_s > 0 ? vacuum.cpu_s / vacuum.elapsed_s : 0;
  result.caches = {NAN, NAN, cache * kPageSize, database.pages() * kPageSize};
  result.bottleneck = find_bottleneck(timing.limits(vacuum.elapsed_s), Measure::vacuum);
}

}  // namespace pgwhatif::estimation
