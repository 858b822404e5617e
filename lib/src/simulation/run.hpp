#pragma once

#include <optional>

#include "core/histogram.hpp"
#include "pgwhatif/result.hpp"
#include "postgres/host.hpp"
#include "replication/decoding.hpp"
#include "simulation/pacer.hpp"
#include "simulation/preparation.hpp"
#include "simulation/timeline.hpp"
#include "simulation/topology.hpp"
#include "workload/clients.hpp"

namespace pgwhatif::sim {

/// Everything that one simulation builds, from the starting state to the end of timing.
class Run {
 public:
  /// `resolved` must outlive the run.
  Run(const Scenario& resolved, const RunControl& control);

  /// Builds the starting state and starts the processes.
  void prepare();
  /// Runs the timed part, at whose end `share` of the whole work is done.
  void measure(double share = 1);
  /// Gives a host the starting tables, and the caches that `cached` would leave, if it has any.
  void prepare_host(Host& target, const std::vector<TransactionOptions>& cached);
  [[nodiscard]] Duration first_checkpoint() const;
  Pacer& pacer() { return pacer_; }

  [[nodiscard]] Duration elapsed() const { return engine.now() - origin; }
  [[nodiscard]] bool finished() const { return share_done() >= 1; }
  /// Where the timed work spent its time: the clients' backends, or the job's.
  [[nodiscard]] Thread::Times timed_states();

  const Scenario& scenario;
  Engine engine;
  Random random;
  Host host;
  Time origin{};  ///< When timing began.
  Duration busy_at_origin{};
  std::int64_t decoded_at_origin = 0;

  TransactionLog log;
  Histogram in_checkpoints;
  Histogram outside_checkpoints;
  std::optional<UntimedLoad> warm_up;
  std::optional<Arrivals> arrivals;
  std::optional<Clients> clients;
  std::optional<Decoder> decoder;
  std::optional<Vacuum> vacuum;
  std::optional<Backend> vacuum_backend;
  std::optional<Timeline> timeline;
  std::optional<Topology> topology;

 private:
  void start_clients(Duration lead_in);
  void start_vacuum();
  void reset_statistics();
  void define_timeline();
  [[nodiscard]] double share_done() const;

  Pacer pacer_;
};

}  // namespace pgwhatif::sim
