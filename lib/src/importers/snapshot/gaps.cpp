#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

constexpr auto kModelledOptions = std::to_array<std::string_view>(
    {"fillfactor", "autovacuum_enabled", "autovacuum_vacuum_threshold",
     "autovacuum_vacuum_scale_factor", "autovacuum_vacuum_cost_limit",
     "autovacuum_vacuum_cost_delay", "autovacuum_vacuum_insert_threshold",
     "autovacuum_vacuum_insert_scale_factor", "autovacuum_analyze_threshold",
     "autovacuum_analyze_scale_factor"});

}  // namespace

std::vector<std::string> find_gaps(const Counters& server, const ObservedTables& tables,
                                   bool rate_known) {
  const Counters database = server["database"];
  const double seconds = server.rise("time");
  std::vector<std::string> gaps;
  const auto warn_if = [&](bool condition, const std::string& text) {
    if (condition) gaps.push_back(text);
  };
  const auto blocks = [](const Counters& counters) {
    return counters.rise("blks_hit") + counters.rise("blks_read");
  };
  warn_if(seconds < 30,
          fmt::format("the counters cover only {:.0f} s; several minutes give better figures",
                      seconds));
  warn_if(
      !rate_known &&
          (server.before["connections"].number() == 0 || server.after["connections"].number() == 0),
      "no client was connected at one of them, so rates may be too low; take both while the load "
      "runs");
  warn_if(blocks(database) < 0.9 * blocks(server["all_databases"]),
          "other databases did over a tenth of the server's work, which is left out");
  warn_if(server.after["standby"].is_true(), "this is a standby; the replay of WAL is left out");
  warn_if(server.after["synchronous_standbys"].is_true(),
          "commits wait for a standby; describe it under [[replication.standbys]]");
  warn_if(!server.after["databases"],
          "these snapshots are of an earlier release, and lack the settings of roles, foreign keys "
          "and the size of TOAST, which are inferred where the counters show them");
  for (const ObservedTable& table : tables) {
    const TableCounts& counts = table.counts;
    const std::string name = quote(table.options.name);
    std::vector<std::string> lost;
    for (const auto& [option, value] : counts.definition["options"].members()) {
      if (std::ranges::count(kModelledOptions, option) == 0) lost.push_back(option);
    }
    warn_if(!lost.empty(),
            fmt::format("these settings of {} are not modelled: {}", name, join(lost, ", ")));
    const bool has_tree = std::ranges::any_of(
        counts.indexes, [](const IndexCounts& index) { return index.is("btree"); });
    warn_if(!has_tree && counts.updated + counts.deleted >= 5,
            name + " has no B-tree, so its updates and deletes are left out");
    for (const IndexCounts& index : counts.indexes) {
      warn_if(index.is("btree") && index.definition && index.definition["method"].text() != "btree",
              quote(index.name) + " is modelled as a B-tree of its size");
    }
  }
  return gaps;
}

}  // namespace pgwhatif::importers::snapshot
