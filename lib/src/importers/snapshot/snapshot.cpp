#include "importers/snapshot/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analytic/checkpoints.hpp"
#include "core/time.hpp"
#include "importers/importer.hpp"
#include "importers/scan.hpp"
#include "importers/settings/settings.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kMostSimulatedTransactions = 1e6;

/// Their number and milliseconds, which version 18 moved from pg_stat_wal to pg_stat_io.
std::pair<double, double> wal_flushes(const JsonNode& snapshot) {
  const JsonNode wal = snapshot["wal"];
  double count = wal["wal_sync"].number();
  double ms = wal["wal_write_time"].number() + wal["wal_sync_time"].number();
  for (const JsonNode& row : snapshot["io"].items()) {
    if (row["object"].text() != "wal" || row["context"].text() != "normal") continue;
    count += row["fsyncs"].number();
    ms += row["write_time"].number() + row["fsync_time"].number();
  }
  return {count, ms};
}

class SnapshotImporter {
 public:
  SnapshotImporter(Counters server, Source source, Findings& findings)
      : server_(std::move(server)),
        database_(server_["database"]),
        source_(std::move(source)),
        findings_(findings),
        draft_(findings.draft),
        seconds_(server_.rise("time")),
        commits_(database_.rise("xact_commit")) {}

  void run() {
    check_continuity();
    tables_ = observe_tables(server_["tables"]);
    statements_ = observe_statements(usable_statements(), tables_, commits_, seconds_);
    if (statements_.list.empty() || commits_ < 20) {
      fail(
          "almost nothing ran between the snapshots; take them under load, in the database that "
          "has it");
    }
    findings_.commits_per_s = commits_ / seconds_;
    write_tables_and_mix();
    write_clients();
    write_start();
    observe();
    for (const std::string& gap : find_gaps(server_, tables_)) findings_.warn(source_, gap);
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", source_.name, cause));
  }

  static bool changed(const Counters& value) { return value.before.text() != value.after.text(); }

  void check_continuity() const {
    if (changed(server_["started"])) fail("the server was restarted between them, or is another");
    if (changed(database_["datid"])) fail("they are of different databases");
    if (seconds_ < 1) fail("they are less than a second apart");
    bool reset = changed(database_["stats_reset"]) || changed(server_["wal"]["stats_reset"]) ||
                 commits_ < 0 || server_["wal"].rise("wal_bytes") < 0;
    for (const Counters& table : server_["tables"].items("relid")) {
      for (const char* counter : {"n_tup_ins", "n_tup_upd", "idx_scan", "heap_blks_hit"}) {
        reset = reset || table.rise(counter) < 0;
      }
    }
    if (reset) fail("statistics were reset between the snapshots; take two new ones");
  }

  Counters usable_statements() {
    const Counters info = server_["statements_info"];
    if (!info.before || !info.after) {
      findings_.warn(source_,
                     "pg_stat_statements is not available, so batches count as single rows and the "
                     "mix is a rough guess");
      return {};
    }
    if (changed(info["stats_reset"])) {
      findings_.warn(source_,
                     "pg_stat_statements was reset between the snapshots, and is not used");
      return {};
    }
    if (info.rise("dealloc") > 0) {
      findings_.warn(
          source_,
          "pg_stat_statements dropped entries between the snapshots; raise pg_stat_statements.max");
    }
    return server_["statements"];
  }

  [[nodiscard]] double setting(std::string_view name) const {
    return read_number(server_.after["settings"][name]["setting"].text()).value_or(0);
  }

  [[nodiscard]] double connections() const {
    const double before = server_.before["connections"].number();
    const double after = server_.after["connections"].number();
    const double mean = std::min(before, after) > 0
                            ? (before + after) / 2
                            : database_.rise("session_time") / 1000 / seconds_;
    return std::clamp(std::round(mean), 1.0, std::max(setting("max_connections"), 1.0));
  }

  void write_tables_and_mix() {
    const auto groups = group_statements(statements_.list, 2 * connections() + 4);
    fit_skew(statements_.list, tables_, setting("shared_buffers"));
    Scenario scenario;
    for (const ObservedTable& table : tables_) scenario.dataset.tables.push_back(table.options);
    scenario.workload.transactions = build_transactions(groups, commits_, statements_.begins);
    draft_.set("dataset.pgbench_scale", 0, measured(source_));
    draft_.copy(scenario, "dataset.tables", measured(source_));
    draft_.copy(scenario, "workload.transactions", measured(source_));
    const auto& transactions = scenario.workload.transactions;
    for (std::size_t type = 0; type < transactions.size(); ++type) {
      for (std::size_t at = 0; at < transactions[type].operations.size(); ++at) {
        draft_.explain(fmt::format("workload.transactions[{}].operations[{}].keys", type, at),
                       {OriginKind::fitted, "the table's misses in shared buffers"});
      }
      const auto count = static_cast<double>(transactions[type].operations.size());
      const bool wrapped = count > 1 && !transactions[type].autocommit;
      pauses_ += transactions[type].weight / 100 * (wrapped ? count + 1 : count - 1);
    }
  }

  /// Clients that spend most of their time waiting for the server go as fast as it lets them.
  void write_clients() {
    const Origin origin = measured(source_);
    const double idle_s = database_.rise("idle_in_transaction_time") / 1000;
    const double busy_s = database_.rise("active_time") / 1000 + idle_s;
    const double round_trip_s = pauses_ > 0.05 ? idle_s / commits_ / pauses_ : 0;
    latency_s_ = busy_s / commits_ + round_trip_s;
    const double cycle_s = connections() * seconds_ / commits_;
    draft_.set("workload.clients", std::lround(connections()), origin,
               fmt::format("{:.1f} were in a transaction at a time", busy_s / seconds_));
    if (round_trip_s > 5e-6) {
      draft_.set("workload.round_trip", from_seconds(round_trip_s), origin,
                 "the mean pause between a transaction's statements");
    }
    if (latency_s_ < 0.5 * cycle_s) {
      draft_.set("workload.rate", commits_ / seconds_, origin,
                 "the clients were mostly idle; with 0 they go as fast as they can");
    } else if (latency_s_ < 0.9 * cycle_s) {
      draft_.set("workload.think_time", from_seconds(cycle_s - latency_s_), origin);
    }
    // pg_stat_statements does not count a BEGIN that was prepared.
    const bool prepared = statements_.begins == 0 && round_trip_s > 5e-6;
    draft_.set("workload.protocol", prepared ? "prepared" : "simple",
               assumed("the statistics do not show it"),
               R"(a guess: "prepared" if the driver prepares its statements, else "simple")");
  }

  void write_start() {
    const double uptime_s = server_.after["time"].number() - server_.after["started"].number();
    const JsonNode checkpointer = server_.after["checkpointer"];
    const double timeout_s = std::max(setting("checkpoint_timeout"), 1.0);
    const bool cycling =
        uptime_s > 2 * timeout_s ||
        checkpointer["checkpoints_req"].number() + checkpointer["num_requested"].number() > 2;
    draft_.set("start.cache", cycling ? "steady" : "warm", measured(source_),
               cycling ? "the server has been through several checkpoints"
                       : R"(the server had just started; "steady" gives the long run)");
    // Full-page images come and go with the checkpoints, so only a whole cycle is typical.
    const double wal_a_cycle = analytic::wal_per_cycle(setting("max_wal_size") * (1 << 20),
                                                       setting("checkpoint_completion_target"));
    const double cycle_s = analytic::checkpoint_cycle(
        timeout_s, wal_a_cycle, std::max(server_["wal"].rise("wal_bytes"), 1.0) / seconds_);
    part_of_a_cycle_ = cycling && seconds_ < cycle_s;
    if (part_of_a_cycle_)
      findings_.warn(source_,
                     "they span less than a checkpoint cycle, so their WAL may not be typical");
    const double longest_s = std::max(kMostSimulatedTransactions * seconds_ / commits_, 10.0);
    const double duration_s =
        std::clamp(cycling ? cycle_s : seconds_, 1.0, std::min(longest_s, 86'400.0));
    draft_.set("workload.duration", from_seconds(std::round(duration_s)), measured(source_),
               cycling && cycle_s <= longest_s ? "one checkpoint cycle" : "");

    const std::optional<TableAge> age = estimate_age(statements_.list, tables_);
    if (!age) return;
    const bool aged = age->settled;
    draft_.set("start.table", aged ? "aged" : "fresh", measured(source_),
               fmt::format("{:.0f}% of the updates of {} that could be HOT were",
                           100 * age->hot_share, age->table));
    if (aged || age->prior_updates < 1) return;
    draft_.set("start.prior_updates", std::llround(significant(age->prior_updates, 3)),
               {OriginKind::fitted, "the share of HOT updates"},
               "as many as give that share, or as were counted");
  }

  void observe() {
    const Counters wal = server_["wal"];
    // Sessions report about once a second, so each end of the interval is that uncertain.
    const double error = 0.02 + 0.5 / seconds_;
    // Below its floor, a count is mostly of work that the model leaves out, as on the catalog.
    const auto add = [&](const std::string& metric, double value, double relative_error,
                         double floor = 0) {
      if (value > floor) findings_.observe(source_, metric, value, value * relative_error);
    };
    add("tps", commits_ / seconds_, error);
    add("latency_ms.mean", 1000 * latency_s_, 0.1);
    const double wal_error = part_of_a_cycle_ ? 0.5 : 0.15;
    add("per_transaction.wal_bytes", wal.rise("wal_bytes") / commits_, wal_error, 50);
    add("per_transaction.full_page_images", wal.rise("wal_fpi") / commits_, wal_error, 0.01);
    add("per_transaction.buffer_reads", database_.rise("blks_read") / commits_, 0.1, 0.02);
    // Both are zero unless track_io_timing and track_wal_io_timing are on.
    add("time_split_ms.reads", database_.rise("blk_read_time") / commits_, 0.2, 200 * latency_s_);
    const auto [flushes_before, ms_before] = wal_flushes(server_.before);
    const auto [flushes, ms] = wal_flushes(server_.after);
    if (flushes > flushes_before + 100)
      add("wal.flush_ms", (ms - ms_before) / (flushes - flushes_before), 0.2);
    for (const ObservedTable& table : tables_) {
      const double updates = table.counters.rise("n_tup_upd");
      if (updates < 0.05 * commits_) continue;
      findings_.observe(source_, fmt::format("tables.{}.hot_update_ratio", table.options.name),
                        table.counters.rise("n_tup_hot_upd") / updates, 0.1);
    }
  }

  Counters server_;
  Counters database_;
  Source source_;
  Findings& findings_;
  Draft& draft_;
  double seconds_;
  double commits_;
  std::vector<ObservedTable> tables_;
  Statements statements_;
  double pauses_ = 0;  ///< Between the statements of a mean transaction.
  double latency_s_ = 0;
  bool part_of_a_cycle_ = false;
};

void import_snapshot_settings(const JsonNode& snapshot, const Source& source, Findings& findings) {
  findings.set_version(
      static_cast<int>(std::clamp(snapshot["version"].number() / 10'000, 0.0, 99.0)),
      measured(source));
  std::vector<Setting> settings;
  for (const auto& [name, setting] : snapshot["settings"].members()) {
    settings.push_back({.name = name,
                        .value = with_unit(setting["setting"].text(), setting["unit"].text()),
                        .file = source.name,
                        .is_default = setting["source"].text() == "default"});
  }
  apply_settings(settings, OriginKind::measured, findings);
}

}  // namespace

bool is_snapshot(std::string_view text) { return contains(text, R"("pgwhatif_snapshot")"); }

void import_snapshots(Sources sources, Findings& findings) {
  std::vector<std::pair<JsonNode, const Source*>> snapshots;
  for (const Source& source : sources) {
    for (const JsonNode& document : json_documents(source, "pgwhatif_snapshot")) {
      if (document["pgwhatif_snapshot"].number() != 1) {
        throw InputError(source.name + ": the snapshot is from another version of pgwhatif");
      }
      snapshots.emplace_back(document, &source);
    }
  }
  std::ranges::stable_sort(snapshots, {},
                           [](const auto& snapshot) { return snapshot.first["time"].number(); });
  const auto& [first, first_source] = snapshots.front();
  const auto& [last, last_source] = snapshots.back();
  import_snapshot_settings(last, *last_source, findings);
  if (snapshots.size() == 1) {
    findings.warn(*last_source,
                  "one snapshot gives only the settings; take a second some minutes later");
    return;
  }
  const Source both{first_source == last_source ? last_source->name
                                                : first_source->name + " and " + last_source->name};
  if (snapshots.size() > 2) findings.warn(both, "only the first and the last snapshot are used");
  SnapshotImporter({first, last}, both, findings).run();
}

}  // namespace pgwhatif::importers
