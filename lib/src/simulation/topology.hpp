#pragma once

#include <deque>
#include <optional>

#include "pgwhatif/scenario.hpp"
#include "replication/archiver.hpp"
#include "replication/base_backup.hpp"
#include "replication/change_capture.hpp"
#include "replication/quorum.hpp"
#include "simulation/client_group.hpp"
#include "simulation/timeline.hpp"

namespace pgwhatif::sim {

class Run;

/// Whether the scenario has anything beyond one host and its workload.
bool has_topology(const Scenario& scenario);
/// The failure that takes the primary, if there is one.
const FailureOptions* primary_loss(const Scenario& scenario);
/// About how much of a run's work comes before that failure, or 1.
double share_before_loss(const Scenario& scenario);
/// What the first primary runs: the history that moved out is gone, and its loss ends the timing.
Scenario first_primary_of(Scenario resolved);

/// A primary and the standbys that stream from it.
struct Cluster {
  explicit Cluster(Host& primary) : source(primary) {}

  WalSource source;
  std::deque<Standby> standbys;
  std::optional<Quorum> quorum;
};

/// Everything of [replication], built around a run's primary before its clients start.
class Topology {
 public:
  explicit Topology(Run& run);

  /// Zeroes the statistics and adds its columns.
  void begin_timing(Timeline& timeline);

  Cluster cluster;
  std::deque<Host> hosts;  ///< The standbys', and then any replacement.
  std::optional<ObjectStore> store;
  std::optional<Archiver> archiver;
  std::optional<BaseBackup> backup;
  std::optional<ChangeCapture> capture;

  ClientGroup scans{{.transactions = {{}}}};

  // After the primary's loss.
  Host* successor = nullptr;
  std::optional<Replayer> crash_recovery;
  std::optional<Cluster> next_cluster;
  std::deque<Clients> next_clients;  ///< The workload's own, and then its pools.

 private:
  void add_standby(const StandbyOptions& options);
  void start_scans(const AnalyticsOptions& options);
  Task<> fail_standbys(Process& self);

  Run& run_;
  Process failures_;
};

}  // namespace pgwhatif::sim
