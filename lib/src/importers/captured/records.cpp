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
  const std::vector<std::string_view> lines = split(source.text, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (trim(lines[at]).empty()) continue;
    try {
      const JsonNode record = JsonNode::parse(lines[at]);
      records[record["record"].text()].push_back(record);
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

}  // namespace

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
  const auto within = [&](const char* kind) {
    std::vector<JsonNode> kept = records[kind];
    std::erase_if(kept, [&](const JsonNode& record) {
      const double since = record["time"].number() - capture.first["time"].number();
      return since < -1 || since > capture.seconds() + 1;
    });
    return kept;
  };
  capture.counters = within("counters");
  capture.waits = within("waits");
  capture.hosts = within("host");
  if (!records["heat"].empty()) capture.heat = records["heat"].back();
  if (!records["plans"].empty()) capture.plans = records["plans"].back()["plans"];
  return capture;
}

}  // namespace pgwhatif::importers
