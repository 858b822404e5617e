#include "simulation/failover.hpp"

#include <algorithm>

#include "core/codes.hpp"

namespace pgwhatif::sim {
namespace {

constexpr Duration kPoll = 10ms;
constexpr double kP99Allowance = 1.5;
constexpr int kSteadySamples = 5;  // In a row, before p99 counts as met.
// The cache counts as warm once so many transactions read little more than they did before.
constexpr std::int64_t kTransactionsToJudge = 2000;
constexpr double kReadsAllowance = 1.1;
constexpr double kHarmlessReads = 0.05;

class Failover {
 public:
  Failover(Run& run, Duration rest)
      : run_(run),
        topology_(*run.topology),
        source_(topology_.cluster.source),
        options_(run.scenario.replication.failover),
        random_(run.random.fork("failover")),
        failed_at_(run.engine.now()),
        end_(failed_at_ + rest),
        p99_target_(
            options_.p99_target.value_or(scaled(run.own.log.all().percentile(99), kP99Allowance))),
        reads_before_(static_cast<double>(reads_of(run.host)) /
                      std::max<std::int64_t>(1, run.own.log.committed)) {}

  FailoverResult run(Duration restore) {
    const FailureKind kind = primary_loss(run_.scenario)->kind;
    const StorageOptions& storage = run_.scenario.storage;
    run_.pacer().begin_last_stage();
    const bool clean = kind >= FailureKind::restart;
    if (clean) shut_down();
    strike(kind);
    if (clean) {
      start_again(kind);
    } else if (std::ranges::any_of(topology_.cluster.standbys, &Standby::alive)) {
      promote();
    } else if (kind == FailureKind::primary && storage.data.network_attached &&
               (!storage.wal || storage.wal->network_attached)) {
      recover_from_crash();
    } else if (topology_.archiver) {
      restore_from_archive(restore);
    } else {
      count_loss(recovery_code::kNone, source_.history.first());
    }
    advance(end_);
    run_.pacer().report(1);
    result_.failure_s = to_seconds(failed_at_ - run_.origin);
    result_.p99_target_ms = to_milliseconds(p99_target_);
    if (good_samples_ == kSteadySamples) result_.p99_met_s = to_seconds(good_since_ - failed_at_);
    return result_;
  }

 private:
  [[nodiscard]] Time now() const { return run_.engine.now(); }

  static std::int64_t reads_of(Host& host) {
    return host.machine().data_device().counters.reads().requests;
  }

  void checkpoint(Host& host) {
    Checkpointer& checkpointer = host.checkpointer();
    const std::size_t earlier = checkpointer.history().size();
    checkpointer.request_immediate();
    while (checkpointer.history().size() == earlier || checkpointer.active())
      advance(now() + kPoll);
  }

  void shut_down() {
    run_.own.clients->stop();
    for (ClientGroup& pool : run_.pools) pool.clients->stop();
    checkpoint(run_.host);
  }

  void start_again(FailureKind kind) {
    for (Standby& standby : topology_.cluster.standbys) standby.stop_receiving();
    const Time stopped = now();
    result_.recovery = recovery_code::kRestart;
    advance(stopped + (kind == FailureKind::reboot ? options_.replacement : 0s));
    time_stages(now(), now());
    advance(now() + options_.promotion);
    serve_from(
        new_host(0, kind == FailureKind::reboot ? Run::Cached::nothing : Run::Cached::everything));
  }

  void strike(FailureKind kind) {
    run_.host.halt();
    for (Standby& standby : topology_.cluster.standbys) {
      standby.lose_primary();
      if (kind == FailureKind::region ||
          (kind == FailureKind::zone && standby.options().same_zone)) {
        standby.kill();
      }
    }
  }

  /// The failure falls at a random point between two renewals of the lease, or two checks.
  Duration detection_time() {
    if (options_.manager == FailoverManager::patroni) {
      return options_.ttl - scaled(options_.loop_wait, random_.uniform());
    }
    return scaled(options_.monitor_interval, random_.uniform()) +
           options_.reconnect_attempts * options_.reconnect_interval;
  }

  void promote() {
    std::deque<Standby>& standbys = topology_.cluster.standbys;
    advance(failed_at_ + detection_time());
    const Time detected = now();
    for (Standby& standby : standbys) standby.stop_receiving();
    Standby& chosen = *std::ranges::max_element(standbys, {}, [&](const Standby& standby) {
      return std::tuple(standby.alive(), standby.options().name == options_.promote,
                        standby.received().lsn);
    });
    while (!chosen.drained()) advance(now() + kPoll);
    result_.promoted = chosen.options().name;
    count_loss(recovery_code::kPromotion, chosen.received());
    time_stages(detected, now());
    advance(now() + options_.promotion);
    chosen.host().wal().request_checkpoint();
    serve_from(chosen.host());
  }

  void recover_from_crash() {
    const Lsn from = last_redo();
    const WalMark& last = source_.history.latest();
    advance(failed_at_ + options_.replacement);
    const Time booted = now();
    Host& host = new_host(last.lsn - from);
    topology_.crash_recovery.emplace(host, source_.records, from).offer(last.lsn);
    while (!topology_.crash_recovery->caught_up()) advance(now() + kPoll);
    checkpoint(host);
    count_loss(recovery_code::kCrash, last);
    time_stages(booted, now());
    advance(now() + options_.promotion);
    serve_from(host);
  }

  void restore_from_archive(Duration restore) {
    const Time booted = failed_at_ + options_.replacement;
    count_loss(recovery_code::kRestore, topology_.archiver->archived());
    time_stages(booted, booted + restore);
    const Time open = booted + restore + options_.promotion;
    if (open >= end_) return;
    advance(open);
    serve_from(new_host(0));
  }

  /// Where the last finished checkpoint began. A steady run starts one cycle after such a point.
  [[nodiscard]] Lsn last_redo() const {
    const std::vector<Checkpoint>& checkpoints = run_.host.checkpointer().history();
    const auto last = std::find_if(checkpoints.rbegin(), checkpoints.rend(),
                                   [](const Checkpoint& each) { return each.end != kNever; });
    if (last != checkpoints.rend()) return std::min(last->redo, source_.history.latest().lsn);
    const WalMark& first = source_.history.first();
    if (run_.scenario.start.cache != CacheStart::steady) return first.lsn;
    const PostgresOptions& postgres = run_.scenario.postgres;
    const double by_time = static_cast<double>(source_.history.latest().lsn - first.lsn) *
                           to_seconds(postgres.checkpoint_timeout) /
                           to_seconds(failed_at_ - first.time);
    const std::int64_t by_size =
        run_.host.wal().segments().checkpoint_segments() * postgres.wal_segment_size.count;
    return first.lsn - std::min(by_size, static_cast<std::int64_t>(by_time));
  }

  /// Like the primary, with nothing in shared buffers and `wal_bytes` on its device.
  Host& new_host(std::int64_t wal_bytes, Run::Cached cached = Run::Cached::nothing) {
    Host& host = topology_.hosts.emplace_back(run_.engine, run_.host.setup(), random_);
    run_.prepare_host(host, cached);
    host.pool().empty();
    host.wal().skip(wal_bytes);
    host.start_recovery(run_.scenario.postgres.checkpoint_timeout);
    return host;
  }

  void count_loss(const char* recovery, const WalMark& survives) {
    result_.recovery = recovery;
    result_.commits_lost = source_.history.acknowledged_after(survives);
    if (result_.commits_lost == 0) return;
    result_.lost_s = to_seconds(failed_at_ - *source_.history.first_commit_after(survives));
  }

  void time_stages(Time detected, Time replayed) {
    result_.detection_s = to_seconds(detected - failed_at_);
    result_.replay_s = to_seconds(replayed - detected);
    result_.downtime_s = to_seconds(replayed + options_.promotion - failed_at_);
  }

  /// The standbys that are left follow the new primary, and the clients move to it.
  void serve_from(Host& host) {
    if (now() >= end_) return;
    host.promote();
    host.machine().data_device().counters = {};
    topology_.successor = &host;
    Cluster& cluster = topology_.next_cluster.emplace(host);
    for (const Standby& standby : topology_.cluster.standbys) {
      if (!standby.alive() || &standby.host() == &host) continue;
      cluster.standbys.emplace_back(cluster.source, standby.host(), standby.options(),
                                    random_.fork("standby", cluster.standbys.size()));
    }
    cluster.quorum.emplace(host,
                           parse_standby_names(host.setup().postgres.synchronous_standby_names),
                           cluster.standbys);
    const auto move = [&](ClientGroup& group) {
      const Random random = random_.fork("clients", topology_.next_clients.size());
      topology_.next_clients.emplace_back(host, group.options, *group.arrivals, group.log, random);
    };
    move(run_.own);
    for (ClientGroup& pool : run_.pools) move(pool);
    good_since_ = now();
    window_ = {now(), run_.own.log.committed, 0};
  }

  void advance(Time until) {
    while (now() < until) {
      const Time sample = now() < end_ ? std::min(end_, run_.timeline->next_sample()) : kNever;
      run_.pacer().run(run_.engine, std::min(until, sample), [this] {
        return std::min(0.999,
                        to_seconds(now() - failed_at_) / to_seconds(end_ - failed_at_ + 1ns));
      });
      if (now() == sample) take_sample();
    }
  }

  void take_sample() {
    Histogram& recent = run_.own.log.recent;
    run_.timeline->sample(now());
    if (good_samples_ < kSteadySamples) {
      const bool good = recent.count() > 0 && recent.percentile(99) <= p99_target_;
      good_samples_ = good ? good_samples_ + 1 : 0;
      if (!good) good_since_ = now();
    }
    recent.clear();
    if (topology_.successor != nullptr && !result_.cache_warm_s) judge_cache();
  }

  void judge_cache() {
    const Window next{now(), run_.own.log.committed, reads_of(*topology_.successor)};
    const std::int64_t transactions = next.transactions - window_.transactions;
    if (transactions < kTransactionsToJudge) return;
    if (static_cast<double>(next.reads - window_.reads) <=
        (kReadsAllowance * reads_before_ + kHarmlessReads) * static_cast<double>(transactions))
      result_.cache_warm_s = to_seconds(window_.start - failed_at_);
    window_ = next;
  }

  struct Window {
    Time start{};
    std::int64_t transactions = 0;
    std::int64_t reads = 0;
  };

  Run& run_;
  Topology& topology_;
  WalSource& source_;
  const FailoverOptions& options_;
  Random random_;
  Time failed_at_;
  Time end_;
  Duration p99_target_;
  double reads_before_;  // Per transaction.
  Window window_;
  int good_samples_ = 0;
  Time good_since_{};
  FailoverResult result_;
};

}  // namespace

FailoverResult fail_over(Run& run, Duration rest, Duration restore) {
  return Failover(run, rest).run(restore);
}

}  // namespace pgwhatif::sim
