// What a capture adds to the fit of its two snapshots.
#pragma once

#include <vector>

#include "importers/captured/records.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::importers {

/// The clients' time split, from the samples of pg_stat_activity.
void observe_waits(const CaptureRecords& capture, Findings& findings);

/// Transactions per second over the capture. Empty if it is short, or the load hardly changed.
std::vector<RatePoint> load_curve(const CaptureRecords& capture);

/// Fills in the machine and its disks where no other file and no override has.
void describe_machine(const CaptureRecords& capture, Findings& findings);

}  // namespace pgwhatif::importers
