#include "scenario/replication_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/standby_names.hpp"
#include "core/text.hpp"
#include "scenario/tree.hpp"

namespace pgwhatif {
namespace {

using namespace schema;

void check_standbys(const Scenario& scenario) {
  const std::vector<StandbyOptions>& standbys = scenario.replication.standbys;
  std::set<std::string> names;
  for (std::size_t number = 0; number < standbys.size(); ++number) {
    const StandbyOptions& standby = standbys[number];
    const std::string key = element_key("replication.standbys", number);
    require(!standby.name.empty(), key + ".name", "a standby needs a name");
    require(names.insert(to_lower(standby.name)).second, key + ".name",
            "there is already a standby " + quote(standby.name));
    if (!standby.host) continue;
    require(scenario.postgres.shared_buffers.count <
                standby.host->memory.count - standby.host->reserved_memory.count,
            key + ".host.memory", "cannot hold postgres.shared_buffers");
  }
}

void check_quorum(const Scenario& scenario) {
  const std::string key = "postgres.synchronous_standby_names";
  StandbyNames quorum;
  try {
    quorum = parse_standby_names(scenario.postgres.synchronous_standby_names);
  } catch (const InputError& error) {
    throw KeyError(key, error.what());
  }
  const auto listed = std::ranges::count_if(scenario.replication.standbys, [&](const auto& each) {
    return quorum.priority_of(each.name).has_value();
  });
  require(listed >= quorum.count, key,
          fmt::format("needs {} of its standbys in [[replication.standbys]] and finds {}, so no "
                      "commit would return",
                      quorum.count, listed));
}

void require_standby(const Scenario& scenario, const std::string& name, const std::string& key) {
  std::vector<std::string> names;
  names.reserve(scenario.replication.standbys.size());
  for (const StandbyOptions& standby : scenario.replication.standbys) names.push_back(standby.name);
  require(std::ranges::count(names, name) > 0, key,
          "there is no standby " + quote(name) + suggestion(name, names));
}

void check_failures(const Scenario& scenario) {
  const std::vector<FailureOptions>& failures = scenario.replication.failures;
  const WorkloadOptions& workload = scenario.workload;
  for (std::size_t number = 0; number < failures.size(); ++number) {
    const FailureOptions& failure = failures[number];
    const std::string key = element_key("replication.failures", number);
    require(scenario.measure == Measure::transactions && workload.total_transactions == 0, key,
            "needs a run of transactions that lasts for workload.duration");
    require(failure.time <= workload.duration, key + ".time", "is after workload.duration");
    require(number == 0 || failures[number - 1].time <= failure.time, key + ".time",
            "failures must be in order of time");
    if (failure.kind < FailureKind::primary) {
      require_standby(scenario, failure.standby, key + ".standby");
      continue;
    }
    require(failure.standby.empty(), key + ".standby", "goes with standby_slows or standby_dies");
    require(failure.time > Duration{}, key + ".time", "must be after the start");
    require(number + 1 == failures.size(), key + ".kind", "the primary's loss must come last");
  }
  const FailoverOptions& failover = scenario.replication.failover;
  if (!failover.promote.empty()) {
    require_standby(scenario, failover.promote, "replication.failover.promote");
  }
  require(failover.loop_wait <= failover.ttl, "replication.failover.loop_wait", "is above ttl");
}

void check_consumers(const Scenario& scenario) {
  const ReplicationOptions& replication = scenario.replication;
  const WalLevel level = scenario.postgres.wal_level;
  require(level != WalLevel::minimal || (replication.standbys.empty() && !replication.archive),
          "postgres.wal_level", "standbys and archiving need \"replica\" or \"logical\"");
  require(level == WalLevel::logical || !replication.change_capture, "replication.change_capture",
          "needs postgres.wal_level = \"logical\"");
  if (const auto& analytics = replication.analytics) {
    require(replication.change_capture || analytics->pushed_down + analytics->history_moved == 0,
            "replication.analytics", "offloading needs [replication.change_capture] to feed it");
  }
}

}  // namespace

void check_replication(const Scenario& scenario) {
  check_standbys(scenario);
  check_quorum(scenario);
  check_failures(scenario);
  check_consumers(scenario);
}

}  // namespace pgwhatif
