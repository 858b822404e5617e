#include "studies/planning/miniature.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "scenario/resolve.hpp"
#include "scenario/schema.hpp"
#include "scenario/tables.hpp"

namespace pgwhatif::planning {

int shrink_factor(const Scenario& scenario) {
  const Scenario resolved = resolve(scenario);
  for (const TransactionOptions& transaction : resolved.workload.transactions) {
    for (const Operation& operation : transaction.operations) {
      // Zipf's head and a scan's length do not shrink in step with the table.
      if (operation.keys.distribution == KeyDistribution::zipfian ||
          operation.kind == OperationKind::sequential_scan) {
        return 1;
      }
    }
  }
  const PostgresOptions& postgres = scenario.postgres;
  const std::int64_t most =
      std::min(postgres.max_wal_size.count / postgres.wal_segment_size.count / 32,
               postgres.shared_buffers.count / mebibytes(128).count);
  return static_cast<int>(std::clamp<std::int64_t>(most, 1, 32));
}

Scenario miniature(const Scenario& scenario, int factor) {
  if (factor == 1) return scenario;
  Scenario small = resolve(scenario);
  // Small tables stay whole, since clients would collide more often on fewer rows.
  for (TableOptions& table : small.dataset.tables) {
    if (loaded_bytes(table) > static_cast<double>(mebibytes(128).count)) table.rows /= factor;
  }
  PostgresOptions& postgres = small.postgres;
  postgres.wal_buffers = postgres.wal_buffers.value_or(
      std::min(Bytes{postgres.shared_buffers.count / 32}, postgres.wal_segment_size));
  small.start.dead_rows.count = 0;
  const std::vector<std::string_view> shrinking = split(
      "memory dirty_bytes dirty_background_bytes dirty_expire dirty_writeback bucket_depth "
      "shared_buffers wal_size checkpoint_timeout work_mem max_threshold prior_updates "
      "old_snapshot naptime",
      ' ');
  for (const std::string& key : schema::keys(small)) {
    const auto matches = [&](std::string_view ending) { return key.ends_with(ending); };
    if (std::ranges::none_of(shrinking, matches)) continue;
    if (const std::optional<double> value = schema::get_number(small, key)) {
      schema::set_number(small, key, std::max(*value / factor, schema::parameter(key).minimum));
    }
  }
  return small;
}

bool has_backlog(const Result& result) {
  return result.time_split_ms.at("backlog") > result.latency_ms.mean / 100;
}

double full_size_p99(double of_smaller, double of_larger, int factor) {
  constexpr double kChance = 1.4;  // By which two short runs' percentiles may differ.
  const double growth = std::clamp<double>(of_larger / of_smaller / kChance, 1, kEnlargement);
  return of_larger * std::pow(growth, std::log(factor) / std::log(kEnlargement));
}

}  // namespace pgwhatif::planning
