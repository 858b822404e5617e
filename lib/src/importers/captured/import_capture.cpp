// A capture holds snapshots among its records, and they go through the same fit.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/time.hpp"
#include "importers/captured/readings.hpp"
#include "importers/scan.hpp"
#include "importers/snapshot/server_fit.hpp"
#include "pgwhatif/frontend/layout.hpp"

namespace pgwhatif::importers {
namespace {

/// A snapshot can take seconds, so the quick readings between them tell the rate better.
snapshot::Samples samples_of(const CaptureRecords& capture) {
  snapshot::Samples samples{capture.heat, capture.plans};
  if (capture.counters.size() < 3) return samples;
  const snapshot::Counters ends{capture.counters.front(), capture.counters.back()};
  samples.commits_per_s = (transactions_so_far(ends.after) - transactions_so_far(ends.before)) /
                          std::max(ends.rise("time"), 1.0);
  std::vector<double> connections;
  connections.reserve(capture.counters.size());
  for (const JsonNode& record : capture.counters)
    connections.push_back(record["connections"].number());
  std::ranges::sort(connections);
  samples.connections = connections[connections.size() / 2];
  return samples;
}

/// It begins at its peak and goes round, so that a run of the usual length is of the busiest time.
void write_load_curve(const CaptureRecords& capture, Findings& findings) {
  const Source source{capture.file};
  std::vector<RatePoint> curve = load_curve(capture);
  if (curve.empty()) return;
  findings.load_curve = curve;
  const RatePoint peak = std::ranges::max(curve, {}, &RatePoint::rate);
  const Duration length = from_seconds(std::round(capture.seconds()));
  for (RatePoint& point : curve) point.time = (point.time - peak.time + length) % length;
  std::ranges::sort(curve, {}, &RatePoint::time);
  Scenario scenario;
  scenario.workload.rate_changes.assign(curve.begin() + 1, curve.end());
  findings.draft.erase("workload.think_time");
  findings.draft.set("workload.rate", peak.rate, measured(source), "the busiest period's");
  findings.draft.copy(scenario, "workload.rate_changes", measured(source));
  findings.warn(source,
                fmt::format("the load changed, so a run begins at its peak of {} TPS; --set "
                            "workload.duration={:.0f}s runs all of it, and --set "
                            "workload.rate_changes=[] holds one rate",
                            format_number(peak.rate), capture.seconds()));
}

}  // namespace

bool is_capture(std::string_view text) {
  constexpr std::size_t kRoomForBanner = 16'384;
  return contains(text.substr(0, kRoomForBanner), R"("pgwhatif_capture")");
}

void import_captures(Sources sources, Findings& findings) {
  const Source& source = sources.back();
  if (sources.size() > 1 || findings.commits_per_s) {
    throw InputError(source.name + ": import a capture without other captures or snapshots");
  }
  const CaptureRecords& capture = findings.capture.emplace(read_capture(source, findings));
  snapshot::import_server_settings(capture.last, source, findings);
  snapshot::fit_server({capture.first, capture.last}, samples_of(capture), source, findings);
  observe_waits(capture, findings);
  write_load_curve(capture, findings);
}

}  // namespace pgwhatif::importers
