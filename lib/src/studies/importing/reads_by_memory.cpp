#include <algorithm>
#include <cmath>

#include "core/page.hpp"
#include "studies/importing/reproduction.hpp"

namespace pgwhatif::importing {
namespace {

// Chosen margins, in logarithms: for today's figure, and for each doubling or halving of the RAM.
constexpr double kMarginToday = 0.1;
constexpr double kMarginOfADoubling = 0.25;

analytic::Caches caches_of(const Scenario& scenario, double factor, double streamed) {
  const auto pages = [](Bytes size) { return static_cast<double>(size.count) / sim::kPageSize; };
  const HostOptions& host = scenario.host;
  const double buffers = factor * pages(scenario.postgres.shared_buffers);
  const double taken =
      pages(host.reserved_memory) + scenario.workload.clients * pages(host.backend_memory);
  return {buffers, factor * pages(host.memory) - buffers - taken, streamed,
          pages(scenario.postgres.max_wal_size)};
}

}  // namespace

std::vector<ReadsAtMemory> reads_by_memory(const importers::Findings& findings,
                                           const Reproduction& today) {
  const Scenario scenario = findings.scenario();
  const double rate = findings.commits_per_s.value_or(1);
  double misses_per_s = 0;
  for (const auto& [relation, misses] : findings.misses) misses_per_s += misses * rate;
  // Counters alone tell only of pages that come back while they are still in shared buffers.
  const double turnover_s = caches_of(scenario, 1, 0).buffers / std::max(misses_per_s, 1e-9);
  const double watched_s =
      findings.capture->heat["seconds"].number(std::min(turnover_s, findings.capture->seconds()));
  const auto reads_at = [&](double factor) {
    return analytic::device_reads(findings.page_classes,
                                  caches_of(scenario, factor, today.streamed_pages), watched_s);
  };
  // The closed form leaves out VACUUM, readahead and Linux's two lists, so it gives only the shape.
  constexpr double kFewReads = 0.01;
  const analytic::DeviceReads now = reads_at(1);
  const double scale = (today.device_reads + kFewReads) / (now.per_second / rate + kFewReads);
  const double trusted = std::clamp(scale, 0.5, 2.0);
  std::vector<ReadsAtMemory> rows;
  for (const double factor : {0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 8.0, 16.0}) {
    if (caches_of(scenario, factor, 0).page_cache <= 0) continue;
    const analytic::DeviceReads reads = reads_at(factor);
    const double margin = std::exp(kMarginToday + kMarginOfADoubling * std::abs(std::log2(factor)));
    ReadsAtMemory row{.memory_bytes = factor * static_cast<double>(scenario.host.memory.count),
                      .device_reads = trusted * reads.per_second / rate,
                      .low = std::min(scale, trusted) * reads.low / rate / margin,
                      .high = std::max(scale, trusted) * reads.high / rate * margin,
                      .capture_s = reads.lifetime_s};
    if (factor == 1) {
      row = {row.memory_bytes, today.device_reads, today.device_reads / margin,
             today.device_reads * margin, 0};
    }
    // More RAM cannot add reads, nor less remove them.
    if (factor > 1) row.high = std::max(std::min(row.high, rows.back().high), row.device_reads);
    if (factor < 1) row.device_reads = std::max(row.device_reads, today.device_reads);
    row.high = std::max(row.high, row.device_reads);
    const bool fits = reads.lifetime_s > 1e12;
    if (fits) row.capture_s = 0;
    rows.push_back(row);
    if (fits && factor >= 1) break;
  }
  return rows;
}

}  // namespace pgwhatif::importing
