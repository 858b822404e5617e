#include "simulation/table_start.hpp"

#include <algorithm>
#include <vector>

#include "postgres/history.hpp"

namespace pgwhatif::sim {
namespace {

struct UpdateSource {
  const Step* step;
  double rows;  // A transaction, on average.
};

std::vector<UpdateSource> update_sources(const Mix& mix) {
  std::vector<UpdateSource> sources;
  for (const TransactionType& type : mix.types()) {
    for (const Step& step : type.steps) {
      if (step.access.change != RowChange::update && step.access.change != RowChange::upsert)
        continue;
      const double rows = type.share * static_cast<double>(step.operation.rows);
      if (rows > 0) sources.push_back({&step, rows});
    }
  }
  return sources;
}

/// The table's heap pages that a mean transaction only reads.
double pages_read(const Mix& mix, Table& table) {
  const Heap& heap = table.heap();
  double pages = 0;
  for (const TransactionType& type : mix.types()) {
    for (const Step& step : type.steps) {
      if (step.table != &table || changes_rows(step.operation.kind) || step.key_from >= 0) continue;
      std::int64_t each = step.operation.rows;
      if (step.operation.kind == OperationKind::sequential_scan) {
        each = heap.fork().pages();
      } else if (step.one_range() && table.indexes()[step.access.index].sequential()) {
        each = divide_up(each, heap.rows_per_page());
      }
      pages += type.share * static_cast<double>(each);
    }
  }
  return pages;
}

void age_by_mix(Host& host, Table& table, const Mix& mix, const StartOptions& start,
                Random random) {
  std::vector<UpdateSource> sources = update_sources(mix);
  double all_rows = 0;
  for (const UpdateSource& source : sources) all_rows += source.rows;
  std::erase_if(sources, [&](const UpdateSource& source) { return source.step->table != &table; });
  if (sources.empty()) return;
  double own_rows = 0;
  double hot_rows = 0;
  for (const UpdateSource& source : sources) {
    own_rows += source.rows;
    if (source.step->access.changed_index == RowAccess::kNoIndex) hot_rows += source.rows;
  }
  const auto rows = static_cast<double>(table.options().rows);
  const bool counted = start.prior_updates > 0;
  const double per_row = counted
                             ? static_cast<double>(start.prior_updates) * own_rows / all_rows / rows
                             : kUpdatesToSettle;
  const bool vacuumed =
      !counted && host.setup().postgres.autovacuum && table.options().autovacuum.enabled;
  const auto updates_at = [&](double place) {
    double popularity = 0;
    for (const UpdateSource& source : sources) {
      popularity += source.rows / own_rows * source.step->keys.popularity(place);
    }
    return per_row * popularity;
  };
  const double reads = pages_read(mix, table);
  const PastUpdates past{
      .per_row = updates_at,
      .hot_share = hot_rows / own_rows,
      .read_share = reads / (reads + own_rows),
      .vacuumed_at_share = vacuumed ? host.autovacuum().threshold(table) / rows : 0};
  age(table, past, random);
}

}  // namespace

void prepare_tables(Host& host, const Mix& mix, const StartOptions& start, const Random& random) {
  if (start.prior_updates > 0 && start.prior_updates_uniform) {
    Table& table = host.table({});
    const double per_row = static_cast<double>(start.prior_updates) /
                           static_cast<double>(std::max<std::int64_t>(1, table.options().rows));
    age(table, {.per_row = [per_row](double) { return per_row; }}, random.fork("age"));
  } else if (start.prior_updates > 0 || start.table == TableStart::aged) {
    for (Table& table : host.tables()) {
      age_by_mix(host, table, mix, start, random.fork(table.options().name));
    }
  }
  if (start.dead_rows.count > 0) {
    kill_rows(host.pool(), host.table(start.dead_rows.table), start.dead_rows, random.fork("kill"));
  }
}

}  // namespace pgwhatif::sim
