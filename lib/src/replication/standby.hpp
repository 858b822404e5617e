// Streaming to one standby through a physical slot: WalSndLoop of walsender.c on the primary, and
// WalReceiverMain of walreceiver.c on the standby. Left out: keepalives, TLS and cascading.
#pragma once

#include <array>
#include <functional>

#include "core/histogram.hpp"
#include "hardware/link.hpp"
#include "pgwhatif/options/replication.hpp"
#include "replication/replay.hpp"
#include "replication/wal_history.hpp"

namespace pgwhatif::sim {

/// A primary, as those who follow it see it.
struct WalSource {
  explicit WalSource(Host& primary) : host(primary), history(primary), records(primary.wal()) {}

  Host& host;
  WalHistory history;
  RecordRing records;
};

class Standby {
 public:
  enum Stage : std::uint8_t { kWrite, kFlush, kReplay, kStages };

  /// `host` starts level with the primary. `options` must outlive the standby.
  Standby(WalSource& source, Host& host, const StandbyOptions& options, const Random& random);

  [[nodiscard]] const StandbyOptions& options() const { return options_; }
  [[nodiscard]] Host& host() const { return host_; }
  Backend& startup_process() { return replayer_.backend(); }

  /// What the primary knows.
  [[nodiscard]] Lsn reported(Stage stage) const { return reported_.positions[stage]; }
  [[nodiscard]] bool connected() const { return sender_.now() < dropped_at_; }
  /// What is so.
  [[nodiscard]] bool alive() const { return !receiver_.cancelled(); }
  [[nodiscard]] const WalMark& received() const { return received_; }
  [[nodiscard]] Lsn replayed() const { return replayer_.position(); }
  [[nodiscard]] bool drained() const { return !wal_.ready() && replayed() == received_.lsn; }

  void slow_down(Duration added_round_trip);
  /// Its host loses power, which the primary learns by wal_sender_timeout.
  void kill();
  void lose_primary() { wal_.lose_sender(); }
  void stop_receiving() { wal_.close(); }

  /// Called on the primary after each report, and when the connection is dropped.
  std::function<void()> on_change = [] {};
  /// As pg_stat_replication has them: from the primary's flush to the report.
  std::array<Histogram, kStages> lags;

 private:
  struct Report {
    std::array<Lsn, kStages> positions;
    Lsn horizon;
  };

  Task<> send(Backend& self);
  void take_report(const Report& report);
  Task<> receive(Backend& self);
  Task<> report(Backend& self);

  WalSource& source_;
  Host& host_;
  const StandbyOptions& options_;
  WalMark received_;
  Report progress_;
  Report reported_;
  Time dropped_at_ = kNever;
  Lsn query_horizon_;
  Time query_end_{};
  Time next_feedback_{};
  Replayer replayer_;
  Backend sender_;
  Backend receiver_;
  Latch sender_latch_{sender_};
  Latch receiver_latch_{receiver_};
  Channel<WalMark> wal_;
  Channel<Report> reports_;
};

}  // namespace pgwhatif::sim
