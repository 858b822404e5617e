// [start]: the state in which timing begins.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "pgwhatif/options/workload.hpp"
#include "pgwhatif/units.hpp"

namespace pgwhatif {

enum class CacheStart : std::uint8_t { cold, warm, steady };
enum class TableStart : std::uint8_t { fresh, aged };

/// Transactions run before timing, on devices without delays or limits.
struct WarmUpOptions {
  std::string mix{};
  std::string script{};
  std::vector<TransactionOptions> transactions{};  ///< Empty: the workload's own.
  std::int64_t total_transactions = 0;
  int clients = 8;
  Protocol protocol = Protocol::prepared;
  Duration duration{};      ///< When not zero, it ends after this long at the latest.
  bool checkpoint = false;  ///< A CHECKPOINT follows it.
};

enum class DeadRowCause : std::uint8_t { update, delete_ };

/// One statement, committed before a clean restart, that left dead rows behind.
struct DeadRowOptions {
  std::string table{};  ///< Empty: the largest.
  DeadRowCause cause = DeadRowCause::update;
  std::int64_t count = 0;
  std::int64_t stride = 1;  ///< Keys between one affected row and the next, from the first key.
};

struct StartOptions {
  CacheStart cache = CacheStart::warm;
  TableStart table = TableStart::fresh;
  std::int64_t prior_updates = 0;      ///< Row updates since loading, with no vacuum.
  bool prior_updates_uniform = false;  ///< They chose among all rows, not by the workload's keys.
  std::optional<Bytes> wal_size{};     ///< Segments ready for reuse. Empty: `max_wal_size`.
  DeadRowOptions dead_rows{};
  WarmUpOptions warm_up{};
  std::optional<Duration> lead_in{};  ///< The workload runs this long before timing starts.
  std::optional<Duration> first_autovacuum{};  ///< From the server's start. Empty: after one nap.
  std::int64_t prior_transactions =
      0;  ///< At most so many have filled the caches. Zero: any number.
};

}  // namespace pgwhatif
