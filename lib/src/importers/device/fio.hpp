// fio's JSON, from version 2 on.
#pragma once

#include <string>
#include <vector>

#include "importers/importer.hpp"

namespace pgwhatif::importers {

/// Jobs that ran at the same time, added up.
struct FioTest {
  std::string name{};
  Source source{};
  double read_iops = 0;
  double write_iops = 0;
  double bytes_per_s = 0;
  double depth = 0;  ///< Requests in flight as achieved, by Little's law.
  LatencyDistribution latency{};
  /// Of the fsync or fdatasync after each write, or zero.
  double sync_s = 0;

  [[nodiscard]] double iops() const { return read_iops + write_iops; }
  [[nodiscard]] double request_bytes() const { return bytes_per_s / iops(); }
  [[nodiscard]] double mean_latency_s() const { return depth / iops(); }
};

/// Leaves out, with a warning, jobs that failed or that a cache answered.
std::vector<FioTest> read_fio(const Source& source, Findings& findings);

}  // namespace pgwhatif::importers
