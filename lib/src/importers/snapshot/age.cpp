// A full page gets room for HOT updates from its first update, so their share tells a table's age.
#include <algorithm>

#include "access/operation.hpp"
#include "analytic/cache.hpp"
#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

/// How many draws it takes until a further one finds its page already drawn with this probability.
double draws_to_cover(const ObservedTable& table, double probability) {
  const double pages = std::max(table.counts.heap.pages, 1.0);
  std::vector<HeatClass> heat = table.options.heat;
  if (heat.empty()) heat.push_back({.writes = 1});
  return analytic::lifetime_for(probability, [&](double draws) {
    double covered = 1;
    for (const HeatClass& each : heat) {
      covered -= analytic::cached(pages * each.pages, each.writes, draws).misses;
    }
    return covered;
  });
}

}  // namespace

std::optional<TableAge> estimate_age(const Statements& statements, const ObservedTables& tables) {
  double all_updates = 0;
  for (const ObservedTable& table : tables) all_updates += table.counts.updated;
  for (const ObservedTable& table : tables) {
    const double could_be_hot = total(statements, table, [](const Step& step) {
      const Operation& operation = step.operation;
      const double changing = operation.changes_index.empty() ? 0 : operation.changes_share;
      return sim::updates_rows(operation.kind) && !step.queued
                 ? step.rows() * (1 - operation.new_share) * (1 - changing)
                 : 0;
    });
    const double updates = table.counts.updated;
    if (could_be_hot <= 0.05 * all_updates || updates <= 0) continue;
    const double hot_share = std::min(table.counts.updated_hot / could_be_hot, 1.0);
    if (table.options.fillfactor < 100 && hot_share > 0.9) {
      // Its pages had room from the start, so only the counter tells its age.
      const double before = table.counts.updated_before;
      return TableAge{table.options.name, hot_share, before * all_updates / updates,
                      before > static_cast<double>(table.options.rows)};
    }
    // The share is that of the middle of the interval.
    const double intervals = std::max(draws_to_cover(table, hot_share) / updates - 0.5,
                                      table.counts.updated_lately / updates);
    return TableAge{table.options.name, hot_share, std::min(intervals * all_updates, 1e15),
                    hot_share > 0.9};
  }
  return std::nullopt;
}

}  // namespace pgwhatif::importers::snapshot
