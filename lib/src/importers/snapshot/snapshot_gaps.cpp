#include <fmt/core.h>

#include "core/text.hpp"
#include "importers/snapshot/snapshot.hpp"

namespace pgwhatif::importers {

std::vector<std::string> find_gaps(const Counters& server,
                                   const std::vector<ObservedTable>& tables) {
  const Counters database = server["database"];
  const double seconds = server.rise("time");
  const double commits = database.rise("xact_commit");
  std::vector<std::string> gaps;
  const auto warn_if = [&](bool condition, const std::string& text) {
    if (condition) gaps.push_back(text);
  };
  const auto blocks = [](const Counters& counters) {
    return counters.rise("blks_hit") + counters.rise("blks_read");
  };
  warn_if(
      seconds < 30,
      fmt::format("they are only {:.0f} s apart; several minutes give better figures", seconds));
  warn_if(
      server.before["connections"].number() == 0 || server.after["connections"].number() == 0,
      "no client was connected at one of them, so rates may be too low; take both while the load "
      "runs");
  warn_if(blocks(database) < 0.9 * blocks(server["all_databases"]),
          "other databases did over a tenth of the server's work, which is left out");
  warn_if(database.rise("xact_rollback") > 0.05 * commits,
          "over 5% of transactions rolled back; their work is counted with the others");
  warn_if(database.rise("temp_bytes") > 0.1 * database.rise("blks_read") * kPageBytes + 1e8,
          "queries wrote large temporary files, which are not modelled");
  warn_if(server.after["standby"].is_true(), "this is a standby; the replay of WAL is left out");
  warn_if(server.after["synchronous_standbys"].is_true(),
          "commits wait for a standby; describe it under [[replication.standbys]]");
  for (const ObservedTable& table : tables) {
    const Counters& counters = table.counters;
    const std::string name = quote(table.options.name);
    warn_if(counters.after["unlogged"].is_true(), name + " is unlogged, but is modelled with WAL");
    warn_if(counters.rise("toast_blks_read") + counters.rise("toast_blks_hit") > 0.1 * commits,
            "the TOAST values of " + name + " are left out");
    warn_if(counters.rise("autovacuum_count") + counters.rise("vacuum_count") > 0 &&
                counters.pages() > 0.1 * counters.rise("heap_blks_read") &&
                counters.rise("heap_blks_read") > 0.02 * commits,
            name +
                " was vacuumed between the snapshots, so its keys may seem less skewed than they "
                "are");
    for (const Counters& index : table.indexes) {
      warn_if(index.after["method"].text() != "btree",
              quote(index.after["indexrelname"].text()) + " is modelled as a B-tree of its size");
    }
  }
  return gaps;
}

}  // namespace pgwhatif::importers
