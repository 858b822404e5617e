// A full page gets room for HOT updates from its first update, so their share tells a table's age.
#include <algorithm>

#include "importers/snapshot/snapshot.hpp"

namespace pgwhatif::importers {

std::optional<TableAge> estimate_age(const std::vector<Statement>& statements,
                                     const std::vector<ObservedTable>& tables) {
  double all_updates = 0;
  for (const ObservedTable& table : tables) all_updates += table.counters.rise("n_tup_upd");
  for (const ObservedTable& table : tables) {
    double could_be_hot = 0;
    KeyOptions keys;
    for (const Statement& statement : statements) {
      const Operation& operation = statement.operation;
      if (statement.table != &table) continue;
      if (operation.kind != OperationKind::range_scan &&
          operation.keys.distribution != KeyDistribution::uniform)
        keys = operation.keys;
      if ((operation.kind == OperationKind::update || operation.kind == OperationKind::upsert) &&
          operation.changes_index.empty()) {
        could_be_hot +=
            statement.calls * static_cast<double>(operation.rows) * (1 - operation.new_share);
      }
    }
    const double updates = table.counters.rise("n_tup_upd");
    if (could_be_hot <= 0.05 * all_updates || updates <= 0) continue;
    const double hot_share = std::min(table.counters.rise("n_tup_hot_upd") / could_be_hot, 1.0);
    if (table.options.fillfactor < 100 && hot_share > 0.9) {
      // Its pages had room from the start, so only the counter tells its age.
      const double before = table.counters.before["n_tup_upd"].number();
      return TableAge{table.options.name, hot_share, before * all_updates / updates,
                      before > static_cast<double>(table.options.rows)};
    }
    // The share is that of the middle of the interval.
    const double intervals =
        draws_to_cover(keys, table.counters.pages(), hot_share) / updates - 0.5;
    return TableAge{table.options.name, hot_share, std::min(intervals * all_updates, 1e15),
                    hot_share > 0.9};
  }
  return std::nullopt;
}

}  // namespace pgwhatif::importers
