#pragma once

#include "pgwhatif/result.hpp"

namespace pgwhatif {

/// Made-up figures, for tests of how a result is written.
inline Result sample_result() {
  Result result;
  result.scenario = load("data/scenarios/small.toml");
  result.elapsed_s = 4;
  result.transactions = 6936;
  result.tps = 1734;
  result.latency_ms = {.mean = 36.9, .p50 = 35, .p95 = 60, .p99 = 80, .p99_9 = 101};
  result.time_split_ms = {{"reads", 19}, {"wal", 17.9}, {"locks", 0}};
  result.mean_backends_by_wait = {{"CPU", 1}, {"IO:DataFileRead", 15}};
  result.devices = {{.name = "data", .reads = {.iops = 2900}}};
  result.checkpoints = {{.cause = "wal", .start_s = 1, .finished = true}};
  result.bottleneck = {.limit = "data IOPS", .summary = "The volume is at its IOPS limit."};
  result.timeline = {{"time_s", {1, 2, 3, 4}}, {"tps", {2000, 2000, 1000, 0}}};
  return result;
}

}  // namespace pgwhatif
