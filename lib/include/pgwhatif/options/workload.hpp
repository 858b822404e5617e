// [workload] and [[workload.transactions]].
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pgwhatif/units.hpp"

namespace pgwhatif {

enum class KeyDistribution : std::uint8_t {
  uniform,
  zipfian,
  exponential,
  gaussian,
  hot_set,
  recent
};

struct KeyOptions {
  KeyDistribution distribution = KeyDistribution::uniform;
  double parameter = 2;    ///< pgbench's, for zipfian, exponential and gaussian.
  double hot_rows = 0.1;   ///< hot_set: the first share of the rows. recent: the newest share.
  double hot_share = 0.9;  ///< The share of draws that goes to those rows.
  bool permuted = false;   ///< Scatters popular keys over the table, as pgbench's permute().
  double first = 0;        ///< Keys come from this part of the table, as shares of its rows.
  double last = 1;
};

enum class OperationKind : std::uint8_t {
  lookup,
  range_scan,
  sequential_scan,
  update,
  upsert,
  insert,
  delete_,
  begin,
  commit,
  compute,  ///< A statement that touches no table, and uses `time` of CPU.
  sleep,    ///< The client pauses for `time`.
};

/// One statement.
struct Operation {
  OperationKind kind = OperationKind::lookup;
  std::string table{};
  std::string index{};    ///< Empty: the table's first.
  std::int64_t rows = 1;  ///< The length of a range scan, or the size of a batch.
  KeyOptions keys{};
  bool adjacent = false;        ///< A batch takes consecutive keys from one draw.
  bool same_key = false;        ///< Reuses the transaction's last key on this table.
  std::string changes_index{};  ///< An update changes this index's column, so is never HOT.
  double new_share = 0;         ///< The share of upserted keys that do not exist yet.
  Duration time{};              ///< On a statement that touches a table: further CPU time.
};

struct TransactionOptions {
  std::string name{};
  double weight = 1;
  /// False: several operations are sent between BEGIN and COMMIT. True: as in a pgbench script,
  /// each statement commits by itself unless it stands between `begin` and `commit` operations.
  bool autocommit = false;
  std::vector<Operation> operations{};
};

enum class Protocol : std::uint8_t { simple, prepared };

/// The arrival rate moves in a straight line from one point to the next, and stays at the last.
struct RatePoint {
  Duration time{};
  double rate = 0;
};

struct WorkloadOptions {
  std::string mix{};     ///< The built-in mix that `transactions` came from.
  std::string script{};  ///< The pgbench script that `transactions` came from.
  std::vector<TransactionOptions> transactions{};
  int clients = 8;
  Protocol protocol = Protocol::simple;
  Duration round_trip{};
  Duration think_time{};  ///< Mean of an exponential pause between a client's transactions.
  Duration client_cpu{};  ///< A statement's CPU time in a client that runs on the server's host.
  Duration duration = std::chrono::minutes(1);
  std::int64_t total_transactions = 0;  ///< When not zero, the run ends after this many instead.
  double rate = 0;                      ///< Arrivals a second at time zero. Zero: closed loop.
  std::vector<RatePoint> rate_changes{};
  Duration old_snapshot{};  ///< A session holds a snapshot for this long from the start.
};

}  // namespace pgwhatif
