// A capture holds snapshots among its records, and they go through the same fit.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "importers/scan.hpp"
#include "importers/snapshot/server_fit.hpp"

namespace pgwhatif::importers {
namespace snapshot {
namespace {

struct CaptureRecords {
  std::vector<JsonNode> snapshots{};  ///< The ends of the longest stretch with no reset.
  JsonNode host{};
  bool ended = false;
  bool broken = false;
};

bool follows(const Counters& server) {
  const auto same = [](const Counters& value) { return value.before.text() == value.after.text(); };
  return same(server["started"]) && same(server["database"]["stats_reset"]) &&
         same(server["wal"]["stats_reset"]) && server["database"].rise("xact_commit") >= 0;
}

CaptureRecords read_records(const Source& source, Findings& findings) {
  CaptureRecords records;
  Counters stretch;
  double longest = 0;
  const std::vector<std::string_view> lines = split(source.text, '\n');
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (trim(lines[at]).empty()) continue;
    JsonNode record;
    try {
      record = JsonNode::parse(lines[at]);
    } catch (const InputError& error) {
      // A capture that was killed may end within a line.
      if (at + 1 == lines.size()) break;
      throw InputError(fmt::format("{}:{}: {}", source.name, at + 1, error.what()));
    }
    const std::string kind = record["record"].text();
    if (kind == "header" && record["pgwhatif_capture"].number() != 1) {
      throw InputError(source.name + ": the capture is from another version of pgwhatif");
    }
    if (kind == "notice") findings.warn(source, record["text"].text());
    if (kind == "host") records.host = record;
    if (kind == "end") records.ended = true;
    if (kind != "snapshot") continue;
    const bool continues = stretch.after && follows({stretch.after, record});
    records.broken = records.broken || (stretch.after && !continues);
    stretch = {continues ? stretch.before : record, record};
    if (stretch.rise("time") <= longest) continue;
    longest = stretch.rise("time");
    records.snapshots = {stretch.before, stretch.after};
  }
  return records;
}

/// A control group's limits count where they are the lower.
void import_host(const JsonNode& host, const Source& source, Draft& draft) {
  const auto lower = [&](const char* machine, const char* limit) {
    const double whole = host[machine].number();
    return host[limit].number() > 0 ? std::min(whole, host[limit].number()) : whole;
  };
  if (const double bytes = lower("memory_bytes", "memory_limit_bytes"); bytes > 0 && bytes < 1e15) {
    draft.set("host.memory", mebibytes(std::llround(bytes / (1 << 20))), measured(source));
  }
  if (const double cores = lower("cores", "cpu_limit"); cores > 0 && cores < 1e6) {
    draft.set("host.vcpus", std::lround(std::ceil(cores)), measured(source));
  }
}

}  // namespace
}  // namespace snapshot

bool is_capture(std::string_view text) {
  return contains(text.substr(0, text.find('\n')), R"("pgwhatif_capture")");
}

void import_captures(Sources sources, Findings& findings) {
  const Source& source = sources.back();
  if (sources.size() > 1 || findings.commits_per_s) {
    throw InputError(source.name + ": import a capture without other captures or snapshots");
  }
  const snapshot::CaptureRecords records = snapshot::read_records(source, findings);
  if (records.snapshots.empty()) {
    throw InputError(source.name +
                     ": the capture has no two snapshots without a restart or a reset between "
                     "them; capture for longer");
  }
  if (!records.ended)
    findings.warn(source, "it was cut short, and is used up to its last snapshot");
  if (records.broken) {
    findings.warn(source,
                  "the server was restarted or its statistics were reset, so only the longest "
                  "stretch without that is used");
  }
  findings.warn(
      source,
      "its samples of waits and buffers, its disk counters and its plans are not used, and "
      "the load is taken as steady");
  snapshot::import_server_settings(records.snapshots.back(), source, findings);
  if (!findings.given("host.instance")) snapshot::import_host(records.host, source, findings.draft);
  snapshot::fit_server({records.snapshots.front(), records.snapshots.back()}, source, findings);
}

}  // namespace pgwhatif::importers
