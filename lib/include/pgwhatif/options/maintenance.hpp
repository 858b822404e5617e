// [vacuum] and [decode].
#pragma once

#include <cstdint>
#include <string>

#include "pgwhatif/units.hpp"

namespace pgwhatif {

/// What a run times: the workload for its duration, or one job until it is done.
enum class Measure : std::uint8_t { transactions, vacuum, decode };

/// The manual VACUUM that `measure = "vacuum"` times.
struct VacuumOptions {
  std::string table{};  ///< Empty: the largest.
  bool freeze = false;
  bool under_load = false;  ///< The workload's clients run beside it.
};

/// A logical replication slot and its consumer.
struct DecodeOptions {
  bool enabled = false;  ///< Decodes beside the workload. `measure = "decode"` needs no switch.
  std::int64_t backlog_transactions = 0;  ///< The workload's, committed before a clean restart.
  Bytes backlog_size{};                   ///< The same, given as WAL.
  double consumer_rows_per_second = 0;    ///< Zero: no limit.
  bool under_load = false;                ///< The workload's clients run while the backlog drains.
};

}  // namespace pgwhatif
