#include "access/vacuum_rules.hpp"

#include <cmath>

namespace pgwhatif::sim {
namespace {

FreezeAges freeze_ages(const PostgresOptions& postgres, const TableAutovacuum& own) {
  const auto forced = static_cast<double>(postgres.autovacuum_freeze_max_age);
  return {std::min<double>(own.freeze_min_age.value_or(postgres.vacuum_freeze_min_age), forced / 2),
          std::min<double>(own.freeze_table_age.value_or(postgres.vacuum_freeze_table_age),
                           0.95 * forced),
          std::min<double>(own.freeze_max_age.value_or(postgres.autovacuum_freeze_max_age), forced),
          std::max<double>(postgres.vacuum_failsafe_age, 1.05 * forced)};
}

VacuumOrder order_with(const PostgresOptions& postgres, const TableAutovacuum& own, Bytes memory,
                       VacuumThrottle throttle) {
  return {.work_memory = postgres.version < 17 ? std::min(memory, gibibytes(1)) : memory,
          .throttle = throttle,
          .ages = freeze_ages(postgres, own),
          .truncates = postgres.vacuum_truncate,
          .freezes_eagerly = postgres.vacuum_max_eager_freeze_failure_rate > 0};
}

}  // namespace

VacuumOrder autovacuum_order(const PostgresOptions& postgres, const TableOptions& table) {
  VacuumOrder order =
      order_with(postgres, table.autovacuum,
                 postgres.autovacuum_work_mem.value_or(postgres.maintenance_work_mem),
                 autovacuum_throttle(postgres, table.autovacuum));
  // Or a table's own limit would bring one vacuum after another, none of which lowered its age.
  order.ages.aggressive = std::min(order.ages.aggressive, order.ages.forced);
  return order;
}

VacuumOrder order_of(const VacuumOptions& vacuum, const PostgresOptions& postgres,
                     const TableOptions& table) {
  VacuumOrder order = autovacuum_order(postgres, table);
  if (vacuum.started_by == VacuumStarter::user) {
    order = order_with(postgres, {}, postgres.maintenance_work_mem,
                       {postgres.vacuum_cost_delay, postgres.vacuum_cost_limit});
    const int most = postgres.max_parallel_maintenance_workers;
    order.most_workers = std::min(vacuum.parallel.value_or(most), most);
  }
  if (vacuum.freeze) order.ages.row = order.ages.aggressive = 0;
  order.index_cleanup = vacuum.index_cleanup;
  order.truncates &= vacuum.truncate;
  return order;
}

double age_at_start(const VacuumOptions& vacuum, const PostgresOptions& postgres,
                    const TableOptions& table) {
  const auto age = static_cast<double>(table.xid_age);
  if (vacuum.started_by != VacuumStarter::wraparound) return age;
  return std::max(age, freeze_ages(postgres, table.autovacuum).forced);
}

double unfrozen_share(const TableOptions& table, bool loaded_frozen) {
  return table.unfrozen_share.value_or(loaded_frozen && table.xid_age == 0 ? 0 : 1);
}

double old_share(const TableOptions& table, const FreezeAges& ages, double age) {
  if (age < ages.row) return 0;
  return table.xid_age == 0 ? 1 : std::min(1.0, (age - ages.row) / table.xid_age);
}

double share_to_visit(const TableOptions& table, const VacuumOrder& order, double age) {
  constexpr double kMostEagerShare = 0.2;  // MAX_EAGER_FREEZE_SUCCESS_RATE
  if (age >= order.ages.aggressive) return 1;
  return order.freezes_eagerly ? std::min(kMostEagerShare, old_share(table, order.ages, age)) : 0;
}

int index_workers(const VacuumOrder& order, const TableShape& table, std::int64_t partition) {
  constexpr std::int64_t kFewestPages = 64;  // min_parallel_index_scan_size
  const auto large = std::ranges::count_if(table.indexes, [&](const IndexShape& index) {
    return index.options.method != IndexMethod::brin && index.leaves_in(partition) >= kFewestPages;
  });
  return std::clamp(static_cast<int>(large) - 1, 0, order.most_workers);
}

double dead_item_bytes(int version, double items, double pages, double rows_per_page) {
  if (version < 17) return 6 * items;
  return pages * (8 + (items > 3 * pages ? 16 + 8 * std::floor(rows_per_page / 64) : 0));
}

}  // namespace pgwhatif::sim
