#include "simulation/memory.hpp"

#include <algorithm>

#include "core/machine.hpp"
#include "core/page.hpp"
#include "core/units.hpp"
#include "postgres/buffer_pool.hpp"
#include "scenario/tables.hpp"

namespace pgwhatif {

Bytes estimate_memory(const Scenario& scenario) {
  constexpr std::int64_t kFixed = mebibytes(96).count;  // Mostly the page summaries.
  constexpr std::int64_t kPerBuffer = 72;
  constexpr std::int64_t kPerCachedPage = 40;
  constexpr std::int64_t kPerClient = 4096;
  const std::int64_t data = static_cast<std::int64_t>(loaded_bytes(scenario.dataset)) +
                            scenario.postgres.max_wal_size.count;
  const std::int64_t buffers = std::min(scenario.postgres.shared_buffers.count, data);
  const std::int64_t cached = std::min(scenario.host.memory.count - buffers, data);
  const ReplicationOptions& replication = scenario.replication;
  // A failure may bring up a replacement.
  const std::int64_t hosts =
      1 + std::ssize(replication.standbys) + (replication.failures.empty() ? 0 : 1);
  std::int64_t clients = scenario.workload.clients;
  for (const PoolOptions& pool : scenario.workload.pools) clients += pool.clients;
  return {hosts * (kFixed + buffers / sim::kPageSize * kPerBuffer +
                   cached / sim::kPageSize * kPerCachedPage) +
          clients * kPerClient};
}

void check_memory(const Scenario& scenario) {
  const Bytes needed = estimate_memory(scenario);
  if (const Bytes usable = usable_memory(); needed > usable) {
    throw InputError("simulating these caches takes about " + format_rounded(needed) +
                     " of memory, and this process may use " + format_rounded(usable) +
                     "; scale host.memory, postgres.shared_buffers and the data down together");
  }
  const std::int64_t buffers = scenario.postgres.shared_buffers.count / sim::kPageSize *
                               (1 + std::ssize(scenario.replication.standbys));
  const Bytes reserved{needed.count + buffers * std::int64_t{sizeof(sim::Buffer)}};
  if (reserved > usable_addresses()) {
    throw InputError("postgres.shared_buffers: simulating them reserves " +
                     format_rounded(reserved) + " of address space, and ulimit -v allows " +
                     format_rounded(usable_addresses()) + "; raise that, or lower the setting");
  }
}

}  // namespace pgwhatif
