#include "capture/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "scenario/measured_errors.hpp"

namespace pgwhatif::recording {
namespace {

bool lacks_column_statistics(const Json& table) {
  const bool analysed =
      !member(table, "last_analyze").is_null() || !member(table, "last_autoanalyze").is_null();
  if (!analysed || number_of(table, "reltuples") <= 0) return false;
  for (const Json& index : member(table, "indexes")) {
    for (const Json& column : member(index, "columns")) {
      if (member(column, "name").is_string()) return member(column, "n_distinct").is_null();
    }
  }
  return false;
}

/// What such a gap did to the predictions for applications that were measured.
std::string cost_of(const char* code) {
  const char* file = "degraded_accuracy.toml";
  const std::optional<double> error = measured_error(file, code);
  if (!error) return "";
  return fmt::format(
      ". In tests, TPS was then predicted with a mean error of {:.0f}%, against {:.0f}% with "
      "nothing missing",
      100 * *error, 100 * measured_error(file, "complete").value_or(0));
}

}  // namespace

std::vector<Notice> blind_spots(const ServerFacts& server, const Json& snapshot, const Json& host) {
  std::vector<Notice> notices;
  const auto add_if = [&](bool holds, const char* code, const char* text) {
    if (holds) notices.push_back({.code = code, .text = text + cost_of(code)});
  };
  const auto setting = [&](const char* name) {
    return text_of(member(member(snapshot, "settings"), name), "setting");
  };
  const Json& tables = member(snapshot, "tables");
  add_if(tables.empty(), "no_tables",
         "this database has no tables; connect to the one that has the load");
  add_if(!server.sees_all_roles, "not_pg_monitor",
         "the role is not a member of pg_monitor, so the statements and waits of other roles are "
         "missing; GRANT pg_monitor to it");
  add_if(
      member(snapshot, "statements_version").is_null(), "no_pg_stat_statements",
      "pg_stat_statements 1.8 or later cannot be read in this database, so the mix of statements "
      "can only be guessed from the tables' counters; add it to shared_preload_libraries and "
      "CREATE EXTENSION pg_stat_statements");
  add_if(setting("pg_stat_statements.track") == "none", "statements_not_tracked",
         "pg_stat_statements.track is none, so the mix of statements can only be guessed from the "
         "tables' counters; set it to top");
  add_if(server.buffer_view.empty(), "no_pg_buffercache",
         "pg_buffercache cannot be read in this database, so the effect of more or less RAM can "
         "only be guessed from hit ratios; CREATE EXTENSION pg_buffercache needs no restart");
  add_if(
      member(snapshot, "wal").is_null(), "no_pg_stat_wal",
      member(snapshot, "wal_position").is_null()
          ? "this server has no pg_stat_wal and no WAL position, so its WAL is not measured"
          : "this server has no pg_stat_wal, so the amount of WAL is known, but not its flushes");
  add_if(member(snapshot, "standby") == true, "standby",
         "this is a standby: its own queries are recorded, but not the primary's writes that it "
         "replays");
  add_if(
      std::ranges::any_of(tables, lacks_column_statistics), "no_column_statistics",
      "pg_stats shows a column only to roles that may select it, so the widths and order of some "
      "keys will be inferred from sizes");
  add_if(host.is_null(), "not_on_server",
         "the capture does not run on the server itself, so import needs --set host.memory, --set "
         "host.vcpus and the disk: --set storage.data.profile, or the output of fio");
  add_if(!host.is_null() && member(host, "data").is_null(), "no_disk_counters",
         "the data directory's block device cannot be seen, so the disk's reads and writes are not "
         "measured; give import the output of iostat -x");
  return notices;
}

std::vector<Notice> breaks_in_totals(const Json& before, const Json& after) {
  if (member(before, "started") != member(after, "started")) {
    return {{.code = "server_restarted",
             .text = "the server was restarted or replaced during the capture"}};
  }
  const auto was_reset = [&](const char* view) {
    return member(member(before, view), "stats_reset") !=
           member(member(after, view), "stats_reset");
  };
  const auto commits = [](const Json& totals) {
    return number_of(member(totals, "database"), "xact_commit");
  };
  if (was_reset("database") || was_reset("wal") || was_reset("checkpointer") ||
      commits(after) < commits(before)) {
    return {{.code = "statistics_reset",
             .text = "statistics were reset during the capture, so a part of it is not counted"}};
  }
  return {};
}

std::vector<Notice> breaks_in_statements(const Json& before, const Json& after) {
  const Json& info_before = member(before, "statements_info");
  const Json& info_after = member(after, "statements_info");
  if (member(info_before, "stats_reset") != member(info_after, "stats_reset")) {
    return {{.code = "statements_reset",
             .text = "pg_stat_statements was reset during the capture, so a part of its calls is "
                     "not counted"}};
  }
  // Version 1.8 does not count evictions.
  std::set<std::string> gone;
  for (const Json& statement : member(before, "statements")) gone.insert(text_of(statement, "id"));
  for (const Json& statement : member(after, "statements")) gone.erase(text_of(statement, "id"));
  if (!gone.empty() || number_of(info_after, "dealloc") > number_of(info_before, "dealloc")) {
    return {{.code = "statements_evicted",
             .text = "pg_stat_statements dropped statements during the capture, so their calls are "
                     "missing; raise pg_stat_statements.max"}};
  }
  return {};
}

}  // namespace pgwhatif::recording
