#include "simulation/table_start.hpp"

#include <algorithm>
#include <vector>

#include "postgres/history.hpp"

namespace pgwhatif::sim {
namespace {

bool updates_rows(const NodeDemand& demand) {
  return demand.write != nullptr && demand.write->updates() && demand.rows > demand.new_rows;
}

void age_by_mix(Host& host, int number, const std::vector<NodeDemand>& demands,
                const StartOptions& start, Random random) {
  Table& table = host.tables()[number];
  std::vector<NodeDemand> sources;
  std::vector<double> searches(table.indexes().size());
  double all_rows = 0;
  double own_rows = 0;
  double hot_rows = 0;
  double reads = 0;  // Heap pages that are only read.
  for (NodeDemand demand : demands) {
    const bool updates = updates_rows(demand);
    demand.rows -= demand.new_rows;
    if (updates) all_rows += demand.rows;
    // The rows of a queue are each updated once, at its head.
    if (demand.node->table != number || demand.node->keys.oldest()) continue;
    const bool fresh_key = demand.node->source != KeySource::earlier;
    if (demand.index != TableShape::kNone && fresh_key) searches[demand.index] += demand.rows;
    if (updates) {
      sources.push_back(demand);
      own_rows += demand.rows;
      hot_rows +=
          demand.rows * (table.may_be_hot(*demand.write, !demand.write->changed_indexes.empty())
                             ? 1
                             : 1 - demand.write->changes_share);
    } else if (fresh_key &&
               (demand.write == nullptr || demand.write->change != RowChange::remove)) {
      reads += demand.heap_pages;
    }
  }
  if (sources.empty()) return;
  for (double& each : searches) each /= own_rows;
  const auto rows = static_cast<double>(table.options().rows);
  const bool counted = start.prior_updates > 0;
  const double per_row = counted
                             ? static_cast<double>(start.prior_updates) * own_rows / all_rows / rows
                             : kUpdatesToSettle;
  const bool vacuumed =
      !counted && host.setup().postgres.autovacuum && table.options().autovacuum.enabled;
  const auto updates_at = [&](double place) {
    double popularity = 0;
    for (const NodeDemand& source : sources) {
      popularity += source.rows / own_rows * source.node->keys.popularity(place);
    }
    return per_row * popularity;
  };
  const PastUpdates past{
      .per_row = updates_at,
      .hot_share = hot_rows / own_rows,
      .read_share = reads / (reads + own_rows),
      .vacuumed_at_share = vacuumed ? host.autovacuum().threshold(table) / rows : 0,
      .searches = searches};
  age(table, past, random);
  table.heap().statistics.aged = !counted;
}

/// The values are those of the rows that the mix updates most.
void replace_toast(Host& host, int number, const std::vector<NodeDemand>& demands, Random random) {
  const TableShape& owner = host.shapes()[number];
  const ToastOptions& toast = owner.options.toast;
  if (owner.toast == TableShape::kNone || toast.replaced == 0) return;
  Keys keys({}, owner.options.rows);
  for (double most = 0; const NodeDemand& demand : demands) {
    if (demand.node->table != number || !updates_rows(demand) || demand.rows <= most) continue;
    most = demand.rows;
    keys = demand.node->keys;
  }
  const std::int64_t chunks = chunks_per_value(toast);
  // The work stays within the size of the TOAST table.
  const std::int64_t count = std::min(toast.replaced, nearest(owner.options.rows * toast.share));
  replace_values(host.pool(), host.tables()[owner.toast], count, chunks, [&] {
    return static_cast<std::int64_t>(keys.draw(random, owner.options.rows) * toast.share) * chunks;
  });
}

}  // namespace

void prepare_tables(Host& host, const Mix& mix, const StartOptions& start, const Random& random) {
  const std::vector<NodeDemand> demands = mix.demands(host.shapes());
  if (start.prior_updates > 0 && start.prior_updates_uniform) {
    Table& table = host.table({});
    const double per_row = static_cast<double>(start.prior_updates) /
                           static_cast<double>(std::max<std::int64_t>(1, table.options().rows));
    age(table, {.per_row = [per_row](double) { return per_row; }}, random.fork("age"));
  } else if (start.prior_updates > 0 || start.table == TableStart::aged) {
    for (int table = 0; table < std::ssize(host.tables()); ++table) {
      age_by_mix(host, table, demands, start, random.fork(host.shapes()[table].options.name));
    }
  }
  for (int table = 0; table < std::ssize(host.tables()); ++table)
    replace_toast(host, table, demands, random.fork("toast", table));
  if (start.dead_rows.count > 0) {
    kill_rows(host.pool(), host.table(start.dead_rows.table), start.dead_rows, random.fork("kill"));
  }
}

}  // namespace pgwhatif::sim
