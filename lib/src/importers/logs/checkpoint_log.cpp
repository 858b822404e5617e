// The lines of log_checkpoints.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "importers/importer.hpp"
#include "importers/scan.hpp"

namespace pgwhatif::importers {

bool is_checkpoint_log(std::string_view text) {
  return contains(text, "point complete:") && contains(text, ": wrote ");
}

// `write=` is not observed: the checkpointer paces itself, so it tells nothing of the device.
void import_checkpoint_logs(Sources sources, Findings& findings) {
  std::vector<double> buffers;
  std::vector<double> syncs_s;
  double longest_s = 0;
  for (const Source& source : sources) {
    bool paced = true;
    for (const std::string_view line : split(source.text, '\n')) {
      if (const auto cause = text_after(line, "checkpoint starting:")) {
        paced = !contains(*cause, "immediate") && !contains(*cause, "fast") &&
                !contains(*cause, "force") && !contains(*cause, "shutdown");
      }
      if (contains(line, "restartpoint complete:"))
        findings.warn(source, "a standby's restartpoints are not used");
      // Version 19 repeats the cause before "wrote".
      const auto written =
          number_after(text_after(line, "checkpoint complete").value_or(""), ": wrote ");
      const auto sync_s = number_after(line, " sync=");
      if (!written || !sync_s) continue;
      if (!paced) {
        findings.warn(source, "checkpoints on command or at shutdown are not used");
        continue;
      }
      buffers.push_back(*written);
      syncs_s.push_back(*sync_s);
      longest_s = std::max(longest_s, number_after(line, " total=").value_or(0));
    }
  }
  if (buffers.empty()) return;
  // Long enough to wait for a checkpoint and see it end.
  const double duration_s = std::ceil(2.5 * std::max(longest_s, 1.0));
  const Statistics written = statistics_of(buffers);
  const Statistics sync = statistics_of(syncs_s);
  const Source& source = sources.front();
  findings.other_runs.push_back(
      {.name = "checkpoints",
       .overrides = {{"start.cache", "steady"},
                     {"workload.duration", fmt::format("{}s", duration_s)}},
       .observations = {observation(source, "checkpoints.buffers", written.mean,
                                    written.error + 0.2 * written.mean + 10),
                        observation(source, "checkpoints.sync_s", sync.mean,
                                    sync.error + 0.5 * sync.mean + 0.1)}});
}

}  // namespace pgwhatif::importers
