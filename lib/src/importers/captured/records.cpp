#include "importers/captured/records.hpp"

#include <fmt/core.h>

#include <map>

#include "importers/importer.hpp"
#include "importers/scan.hpp"
#include "importers/snapshot/activity.hpp"

namespace pgwhatif::importers {
namespace {

using RecordsByKind = std::map<std::string, std::vector<JsonNode>>;

RecordsByKind read_lines(const Source& source) {
  RecordsByKind records;
  bool ended = false;
  const std::vector<std::string_view> lines = split(source.text, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    // A login banner may come before the header, and a prompt or a fence after the end.
    const bool outside = records.empty() || ended;
    if (trim(lines[at]).empty() || (outside && !contains(lines[at], R"("record")"))) continue;
    try {
      const JsonNode record = JsonNode::parse(lines[at]);
      records[record["record"].text()].push_back(record);
      ended = record["record"].text() == "end";
    } catch (const InputError& error) {
      // A capture that was killed may end within a line.
      if (at + 1 == lines.size()) break;
      throw InputError(fmt::format("{}:{}: {}", source.name, at + 1, error.what()));
    }
  }
  return records;
}

bool continues(const snapshot::Counters& server) {
  const auto same = [](const auto& value) { return value.before.text() == value.after.text(); };
  return same(server["started"]) && same(server["database"]["stats_reset"]) &&
         same(server["wal"]["stats_reset"]) && server["database"].rise("xact_commit") >= 0;
}

/// Returns whether all the snapshots are of one stretch.
bool choose_stretch(const std::vector<JsonNode>& snapshots, CaptureRecords& capture) {
  snapshot::Counters stretch;
  bool whole = true;
  for (const JsonNode& next : snapshots) {
    const bool follows = stretch.after && continues({stretch.after, next});
    whole = whole && (follows || !stretch.after);
    stretch = {follows ? stretch.before : next, next};
    if (stretch.rise("time") <= capture.seconds()) continue;
    capture.first = stretch.before;
    capture.last = stretch.after;
  }
  return whole;
}

/// A benchmark often starts after its capture, or ends before it.
void trim_idle_ends(std::vector<JsonNode>& counters) {
  if (counters.size() < 4) return;
  const auto rate = [](const JsonNode& from, const JsonNode& to) {
    return (transactions_so_far(to) - transactions_so_far(from)) /
           (to["time"].number() - from["time"].number());
  };
  const double idle = rate(counters.front(), counters.back()) / 100;
  const auto unconnected = [](const JsonNode& record) {
    return record["connections"].number(1) == 0;
  };
  // The reading beside an idle period has a part of it too.
  std::size_t first = 0;
  std::size_t last = counters.size() - 1;
  while (first < last && rate(counters[first], counters[first + 1]) < idle) ++first;
  while (first < last && rate(counters[last - 1], counters[last]) < idle) --last;
  if (first > 0 || unconnected(counters[first])) ++first;
  if (last + 1 < counters.size() || unconnected(counters[last])) --last;
  if (first + 2 > last || last >= counters.size()) return;
  counters = {counters.begin() + first, counters.begin() + last + 1};
}

}  // namespace

double transactions_so_far(const JsonNode& record) {
  const JsonNode database = record["database"];
  return database["xact_commit"].number() + database["xact_rollback"].number() -
         record["own_commits"].number();
}

CaptureRecords read_capture(const Source& source, Findings& findings) {
  RecordsByKind records = read_lines(source);
  for (const JsonNode& header : records["header"]) {
    if (header["pgwhatif_capture"].number() != 1) {
      throw InputError(source.name + ": the capture is from another version of pgwhatif");
    }
  }
  for (const JsonNode& notice : records["notice"]) findings.warn(source, notice["text"].text());
  CaptureRecords capture{.file = source.name};
  if (!choose_stretch(records["snapshot"], capture)) {
    findings.warn(source,
                  "the server was restarted or its statistics were reset, so only the longest "
                  "stretch without that is used");
  }
  if (!capture.last) {
    throw InputError(source.name +
                     ": the capture has no two snapshots without a restart or a reset between "
                     "them; capture for longer");
  }
  if (records["end"].empty()) {
    findings.warn(source, "it was cut short, and is used up to its last snapshot");
  }
  const auto within = [&](const char* kind, const JsonNode& from, const JsonNode& to) {
    std::vector<JsonNode> kept = records[kind];
    std::erase_if(kept, [&](const JsonNode& record) {
      const double time = record["time"].number();
      return time < from["time"].number() - 0.5 || time > to["time"].number() + 0.5;
    });
    return kept;
  };
  capture.counters = within("counters", capture.first, capture.last);
  trim_idle_ends(capture.counters);
  const bool has_series = capture.counters.size() > 2;
  const JsonNode& from = has_series ? capture.counters.front() : capture.first;
  const JsonNode& to = has_series ? capture.counters.back() : capture.last;
  capture.waits = within("waits", from, to);
  capture.hosts = within("host", from, to);
  if (!records["heat"].empty()) capture.heat = records["heat"].back();
  if (!records["plans"].empty()) capture.plans = records["plans"].back()["plans"];
  return capture;
}

}  // namespace pgwhatif::importers
