// The files of pgbench --log: one for each thread, with a line a transaction or a line an interval.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "importers/importer.hpp"
#include "importers/scan.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kEarliestEpoch = 1e9;

/// A transaction: client, number, latency, script, epoch, microseconds. An interval: epoch, count,
/// sum of latencies, and so on. Later columns differ between versions and are not needed.
using Line = std::array<double, 6>;

/// A latency of "skipped", "failed" and so on is -1.
std::optional<Line> read_line(std::string_view text) {
  Line line{};
  for (std::size_t column = 0; column < line.size(); ++column) {
    const auto [word, rest] = split_first_word(text);
    const std::optional<double> number = read_number(word);
    if (!number && (column != 2 || word.empty())) return std::nullopt;
    line[column] = number.value_or(-1);
    text = rest;
  }
  return line[0] >= kEarliestEpoch || line[4] >= kEarliestEpoch ? std::optional(line)
                                                                : std::nullopt;
}

struct Log {
  std::vector<double> latencies_ms{};
  double transactions = 0;
  double total_ms = 0;
  double lost = 0;
  bool sampled = false;
  double first_s = HUGE_VAL;
  double last_s = 0;
};

void add_file(const Source& source, Log& log, Findings& findings) {
  double first_s = HUGE_VAL;
  double last_s = 0;
  double step_s = 0;
  int damaged = 0;
  std::optional<Line> followed;  // One client's last line: a gap in its numbers shows sampling.
  for (const std::string_view text : split(source.text, '\n')) {
    const std::optional<Line> found = read_line(text);
    damaged += !found && !trim(text).empty() ? 1 : 0;
    if (!found) continue;
    const Line& line = *found;
    const bool interval = line[0] >= kEarliestEpoch;
    const double time_s = interval ? line[0] : line[4] + line[5] / 1e6;
    if (interval && last_s > 0) step_s = time_s - last_s;
    first_s = std::min(first_s, time_s);
    last_s = std::max(last_s, time_s);
    if (!interval && (!followed || (*followed)[0] == line[0])) {
      if (followed && line[1] < (*followed)[1]) {
        throw InputError(source.name + ": holds more than one run; import one at a time");
      }
      log.sampled = log.sampled || (followed && line[1] > (*followed)[1] + 1);
      followed = line;
    }
    if (line[2] < 0) {
      ++log.lost;
      continue;
    }
    log.transactions += interval ? line[1] : 1;
    log.total_ms += line[2] / 1000;
    if (!interval) log.latencies_ms.push_back(line[2] / 1000);
  }
  if (damaged > 0)
    findings.warn(source, fmt::format("{} lines are not pgbench's, and are skipped", damaged));
  if (log.last_s > 0 && (first_s > log.last_s + 1 || last_s < log.first_s - 1)) {
    throw InputError(source.name +
                     ": is of another run than the logs before it; import one run at a time");
  }
  log.first_s = std::min(log.first_s, first_s);
  log.last_s = std::max(log.last_s, last_s + step_s);
}

}  // namespace

bool is_pgbench_log(std::string_view text) {
  const std::vector<std::string_view> lines = split(text.substr(0, 2000), '\n');
  const auto read = std::ranges::count_if(
      lines, [](std::string_view line) { return read_line(line).has_value(); });
  return read > 0 && 3 * read >= std::ssize(lines);
}

void import_pgbench_logs(Sources sources, Findings& findings) {
  Log log;
  for (const Source& source : sources) add_file(source, log, findings);
  const Source& source = sources.front();
  if (log.lost > 0)
    findings.warn(source, fmt::format("{} skipped or failed transactions are left out", log.lost));
  if (log.transactions <= 0) return;
  const double tps = log.transactions / (log.last_s - log.first_s);
  if (log.sampled) {
    findings.warn(source, "the log is a sample, so it gives latencies but no TPS");
  } else {
    if (findings.benchmarks.empty())
      findings.warn(
          source, "without pgbench's summary, the TPS is right only if every thread's log is here");
    findings.observe(source, "tps", tps);
  }
  findings.observe(source, "latency_ms.mean", log.total_ms / log.transactions);
  if (log.latencies_ms.empty()) findings.warn(source, "a log of intervals has no percentiles");
  std::ranges::sort(log.latencies_ms);
  const auto count = static_cast<double>(log.latencies_ms.size());
  for (const double percent : {50.0, 95.0, 99.0, 99.9}) {
    if (count * (100 - percent) < 1000) continue;  // Fewer than ten lie beyond it.
    const auto rank = static_cast<std::size_t>(std::ceil(count * percent / 100));
    findings.observe(source, fmt::format("latency_ms.p{}", percent), log.latencies_ms[rank - 1]);
  }
}

}  // namespace pgwhatif::importers
