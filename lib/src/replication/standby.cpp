#include "replication/standby.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

constexpr std::int64_t kMessageBytes = kibibytes(128).count;  // MAX_SEND_SIZE
constexpr std::int64_t kReportBytes = 39;
constexpr std::int64_t kSocketBytes = mebibytes(6).count;  // The largest of Linux's tcp_rmem.
constexpr Duration kFeedbackInterval = 10s;                // wal_receiver_status_interval

Link link_of(const StandbyOptions& options, const Random& random) {
  return {options.round_trip, options.round_trip_sigma, options.bandwidth, random};
}

}  // namespace

Standby::Standby(WalSource& source, Host& host, const StandbyOptions& options, const Random& random)
    : source_(source),
      host_(host),
      options_(options),
      received_(source.history.latest()),
      progress_{{received_.lsn, received_.lsn, received_.lsn}, received_.lsn},
      reported_(progress_),
      query_horizon_(received_.lsn),
      replayer_(host, source.records, received_.lsn),
      sender_(source.host.machine().cpu()),
      receiver_(host.machine().cpu()),
      wal_(sender_.engine(), link_of(options, random.fork("out")), receiver_latch_),
      reports_(sender_.engine(), link_of(options, random.fork("back")), sender_latch_) {
  const PostgresOptions& postgres = host.setup().postgres;
  source.history.notify(sender_latch_);
  source.host.wal().segments().retain([this] { return reported(kFlush); });
  if (postgres.hot_standby_feedback) {
    source.host.transactions().hold_horizon([this] { return reported_.horizon; });
  }
  replayer_.reports_commits = postgres.synchronous_commit == SynchronousCommit::remote_apply;
  replayer_.on_progress = [this] { receiver_latch_.set(); };
  sender_.start([this] { return send(sender_); });
  receiver_.start([this] { return receive(receiver_); });
}

void Standby::slow_down(Duration added_round_trip) {
  wal_.link().slow_down(added_round_trip);
  reports_.link().slow_down(added_round_trip);
}

void Standby::kill() {
  host_.halt();
  reports_.lose_sender();
  const Duration timeout = host_.setup().postgres.wal_sender_timeout;
  if (timeout > Duration{}) dropped_at_ = std::min(dropped_at_, sender_.now() + timeout);
  sender_latch_.set();
}

// One turn on a core takes every report and sends all that there is, so the sender of a busy host
// queues once. The cost of all but the first message is paid in its next turn.
Task<> Standby::send(Backend& self) {
  Lsn sent = reported(kWrite);
  const auto can_send = [&] {
    return sent < source_.history.latest().lsn && sent - reported(kWrite) < kSocketBytes;
  };
  while (connected()) {
    if (!reports_.ready() && !can_send()) {
      const auto waiting = self.waiting_for(WaitEvent::idle);
      co_await sender_latch_.wait_until(dropped_at_);
      continue;
    }
    self.charge(self.costs().network_message);
    co_await self.compute();
    std::int64_t messages = 0;
    for (; reports_.ready(); ++messages) take_report(reports_.receive());
    while (can_send()) {
      const WalMark next = source_.history.reaching(&WalMark::lsn, sent + kMessageBytes);
      co_await read_wal(self, source_.host.wal(), sent, next.lsn);
      messages += divide_up(next.lsn - sent, kMessageBytes);
      wal_.send(next, next.lsn - sent);
      sent = next.lsn;
    }
    self.charge((messages - 1) * self.costs().network_message);
  }
  on_change();
}

void Standby::take_report(const Report& report) {
  for (int stage = 0; stage < kStages; ++stage) {
    const Lsn position = report.positions[stage];
    if (position == reported_.positions[stage]) continue;
    lags[stage].record(sender_.now() - source_.history.reaching(&WalMark::lsn, position).time);
  }
  reported_ = report;
  on_change();
}

// Nothing is received during a sync, so what arrives meanwhile shares the next one.
Task<> Standby::receive(Backend& self) {
  Wal& wal = host_.wal();
  while (true) {
    {
      const auto waiting = self.waiting_for(WaitEvent::idle);
      co_await receiver_latch_.wait();
    }
    while (wal_.ready()) {
      const Lsn from = std::exchange(received_, wal_.receive()).lsn;
      self.charge(self.costs().network_message);
      const Lsn end = wal.insert(self, {.bytes = static_cast<std::int32_t>(received_.lsn - from)});
      co_await wal.write(self, end, false);
      co_await self.compute();
    }
    if (progress_.positions[kWrite] < received_.lsn) {
      progress_.positions[kWrite] = received_.lsn;
      co_await report(self);
      co_await wal.write(self, wal.inserted(), true);
      progress_.positions[kFlush] = received_.lsn;
      replayer_.offer(received_.lsn);
      co_await report(self);
    } else if (progress_.positions[kReplay] < replayed()) {
      co_await report(self);
    }
  }
}

Task<> Standby::report(Backend& self) {
  progress_.positions[kReplay] = replayed();
  if (self.now() >= query_end_) {
    query_horizon_ = replayed();
    query_end_ = self.now() + options_.query_duration;
  }
  if (self.now() >= next_feedback_) {
    progress_.horizon = query_horizon_;
    next_feedback_ = self.now() + kFeedbackInterval;
  }
  self.charge(self.costs().network_message);
  co_await self.compute();
  reports_.send(progress_, kReportBytes);
}

}  // namespace pgwhatif::sim
