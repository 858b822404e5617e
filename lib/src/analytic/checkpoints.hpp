// The length of a checkpoint cycle, as xlog.c's CalculateCheckpointSegments sets it.
#pragma once

#include <algorithm>

namespace pgwhatif::analytic {

/// The WAL that brings a checkpoint on, in the unit of `max_wal_size`. The rest of that is room
/// for what arrives while the checkpoint writes.
inline double wal_per_cycle(double max_wal_size, double completion_target) {
  return max_wal_size / (1 + completion_target);
}

/// From one checkpoint's start to the next, whether time or WAL brings it on. Time may be in any
/// unit, even transactions.
inline double checkpoint_cycle(double timeout, double wal_in_cycle, double wal_rate) {
  return wal_rate > 0 ? std::min(timeout, wal_in_cycle / wal_rate) : timeout;
}

}  // namespace pgwhatif::analytic
