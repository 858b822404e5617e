// The report on one run: the answer and its reason first, then the evidence.
#include <fmt/core.h>

#include "pgwhatif/frontend/layout.hpp"
#include "results/text_format.hpp"
#include "results/text_sections.hpp"

namespace pgwhatif {
namespace {

std::string answer_section(const Result& result) {
  TextTable table({"", ""});
  if (const auto& vacuum = result.vacuum) {
    table.add({"VACUUM",
               fmt::format("{}{}, of which {} waiting for I/O",
                           vacuum->finished ? "" : "unfinished after ",
                           format_seconds(vacuum->elapsed_s), format_seconds(vacuum->io_wait_s))});
  }
  if (result.decode && result.scenario.measure == Measure::decode) {
    table.add({"Decoding", fmt::format("{} at {}", format_seconds(result.decode->elapsed_s),
                                       format_rate(result.decode->bytes_per_s))});
  }
  if (result.transactions > 0 || table.empty()) {
    table.add({"Throughput", fmt::format("{} TPS over {}", format_number(result.tps),
                                         format_seconds(result.elapsed_s))});
  }
  if (result.transactions > 0) {
    const LatencySummary& latency = result.latency_ms;
    table.add({"Latency",
               fmt::format("mean {}, p50 {}, p95 {}, p99 {}, p99.9 {}", format_ms(latency.mean),
                           format_ms(latency.p50), format_ms(latency.p95), format_ms(latency.p99),
                           format_ms(latency.p99_9))});
  }
  if (result.backlog_transactions > 0) {
    table.add({"Backlog", format_count(result.backlog_transactions) + " arrivals never started"});
  }
  if (result.rollbacks > 0) {
    table.add({"Rollbacks", fmt::format("{} of {} transactions", format_count(result.rollbacks),
                                        format_count(result.transactions))});
  }
  if (result.deadlocks > 0) table.add({"Deadlocks", format_count(result.deadlocks)});
  if (!result.bottleneck.summary.empty()) table.add({"Limit", result.bottleneck.summary});
  return title_of(result.scenario) + "\n" + table.render(2);
}

std::string symptoms_section(const Result& result) {
  TextTable table({"", ""});
  for (const Symptom& symptom : result.symptoms) table.add({symptom.name, symptom.evidence});
  return section("Symptoms", table.render(2));
}

}  // namespace

std::string title_of(const Scenario& scenario) {
  const std::string name = scenario.name.empty() ? "Scenario" : scenario.name;
  return wrap(scenario.description.empty() ? name : name + ": " + scenario.description);
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : "\n" + printable(title) + "\n" + body;
}

std::string to_text(const Result& result) {
  std::string text;
  for (const auto part : {
           answer_section,         symptoms_section,    timeline_section,     vacuum_section,
           decode_section,         failover_section,    standbys_section,     archive_section,
           change_capture_section, analytics_section,   transactions_section, pools_section,
           time_split_section,     waits_section,       limits_section,       resources_section,
           devices_section,        checkpoints_section, autovacuum_section,   tables_section,
           relations_section,
       }) {
    text += part(result);
  }
  return text;
}

}  // namespace pgwhatif
