#include <cmath>
#include <map>

#include "importers/captured/readings.hpp"
#include "importers/importer.hpp"
#include "importers/scan.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kFewestSightings = 50;

/// Its part of a result's `time_split_ms`.
std::string part_of_time(const JsonNode& row) {
  const std::string type = row["wait_event_type"].text();
  const std::string event = to_lower(row["wait_event"].text());
  if (row["state"].text() != "active" || type == "Client" || type == "Timeout") return "client";
  if (type.empty()) return "cpu";
  if (event.starts_with("wal") || event == "xactsync") return "wal";
  if (event == "syncrep") return "replication";
  if (event == "bufferio" || event.starts_with("aio")) return "reads";
  if (type != "IO") return "locks";
  return contains(event, "read") || contains(event, "prefetch") ? "reads" : "writes";
}

}  // namespace

void observe_waits(const CaptureRecords& capture, Findings& findings) {
  std::map<std::string, double> backend_seconds;
  double seconds = 0;
  double all = 0;
  double sightings = 0;
  for (const JsonNode& record : capture.waits) {
    const double samples = record["samples"].number();
    if (samples < 1) continue;
    seconds += record["seconds"].number();
    for (const JsonNode& row : record["rows"].items()) {
      if (row["backend_type"].text() != "client backend" || !row["this_database"].is_true())
        continue;
      const double time = row["count"].number() / samples * record["seconds"].number();
      backend_seconds[part_of_time(row)] += time;
      all += time;
      sightings += row["count"].number();
    }
  }
  if (sightings < kFewestSightings || !(all > 0)) return;
  findings.cpu_sightings = sightings * backend_seconds["cpu"] / all;
  const double latency_ms = 1000 * all / seconds / findings.commits_per_s.value_or(1);
  for (const std::string part : {"reads", "writes", "wal", "locks", "cpu"}) {
    const std::string metric = "time_split_ms." + part;
    std::erase_if(findings.load, [&](const Observation& each) { return each.metric == metric; });
    // Clients stall together, so a share is less sure than so many sightings suggest.
    const double share = backend_seconds[part] / all;
    const double error = 0.02 + 0.05 * share + 2 * std::sqrt(share * (1 - share) / sightings);
    findings.observe({capture.file}, metric, share * latency_ms, error * latency_ms);
  }
}

}  // namespace pgwhatif::importers
