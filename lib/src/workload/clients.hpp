// Clients and their backends, as pgbench drives them. Left out: connecting, and connection pools.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "access/mix.hpp"
#include "core/histogram.hpp"
#include "pgwhatif/options/workload.hpp"
#include "postgres/host.hpp"
#include "workload/arrivals.hpp"

namespace pgwhatif::sim {

/// The transactions that have ended. Several groups of clients may share one.
struct TransactionLog {
  explicit TransactionLog(std::size_t types) : by_type(types) {}

  [[nodiscard]] Histogram all() const;

  std::vector<Histogram> by_type;
  Histogram recent;            ///< Since whoever keeps a timeline last cleared it.
  std::int64_t committed = 0;  ///< With those that chose to roll back.
  std::int64_t rollbacks = 0;
  std::int64_t deadlocks = 0;
  Histogram backlog;  ///< The waits for a free client, under a fixed rate.
};

class Clients {
 public:
  /// Connects and starts them. They must outlive the engine's last event.
  Clients(Host& host, const WorkloadOptions& options, Arrivals& arrivals, TransactionLog& log,
          const Random& random);
  ~Clients();

  [[nodiscard]] const Mix& mix() const { return mix_; }
  /// No further transaction begins. The engine pauses when the last one has ended.
  void stop() { left_to_start_ = 0; }
  [[nodiscard]] bool finished() const { return running_ == 0; }

  /// Summed over the backends.
  [[nodiscard]] Thread::Times times() const;
  /// Of the transactions in the log, each from its start.
  [[nodiscard]] Thread::Times times_of_finished() const;
  /// When each transaction that is under way began.
  [[nodiscard]] std::vector<Time> running_since() const;
  [[nodiscard]] Usage usage() const;
  void reset_statistics();

 private:
  struct Client;
  enum class Outcome : std::uint8_t { committed, rolled_back, deadlocked };

  Task<> run(Client& self);
  void plan_next(Client& self);
  Task<Time> wait_for_turn(Client& self);
  Task<Outcome> run_transaction(Client& self);
  Task<> wait_for_client(Client& self, Duration client_cpu, Duration delay);

  Host& host_;
  WorkloadOptions options_;
  Mix mix_;
  Arrivals& arrivals_;
  TransactionLog& log_;
  std::int64_t left_to_start_;
  int running_;
  std::vector<std::unique_ptr<Client>> clients_;
};

}  // namespace pgwhatif::sim
