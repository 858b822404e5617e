// The part of an import that needs runs: it sets a capture's scenario beside what was captured.
#pragma once

#include <string>
#include <vector>

#include "importers/importer.hpp"
#include "pgwhatif/result.hpp"

namespace pgwhatif::importing {

/// A residual's metric for the clients' misses of a relation in shared buffers, per transaction.
inline constexpr std::string_view kMissesOf = "per_transaction.buffer_reads_of.";

/// Of the progress, before the runs with other RAM.
inline constexpr double kShareBeforeMemory = 0.3;

struct Reproduction {
  std::vector<Residual> residuals{};
  Result run{};  ///< Of the fitted scenario, at the capture's mean load.
  int shrunk_by = 1;
};

std::optional<double> observed(const importers::Findings& findings, std::string_view metric);

/// Fits what only a run can show, writes it into the draft, and warns of what is still missed.
Reproduction reproduce(importers::Findings& findings);

std::vector<ReadsAtMemory> reads_by_memory(const importers::Findings& findings,
                                           const Reproduction& today);

/// In a DBA's words.
std::string label_of(const std::string& metric);
std::string report_of(const Imported& imported, int shrunk_by, double captured_s);

}  // namespace pgwhatif::importing
