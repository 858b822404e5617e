#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "estimate/scope.hpp"
#include "pgwhatif/plan.hpp"
#include "scenario/resolve.hpp"
#include "scenario/volumes.hpp"
#include "studies/planning/judge.hpp"

namespace pgwhatif {
namespace {

using namespace planning;

constexpr double kMostGrowth = 10'000;

void check(const Growth& growth) {
  if (!is_between(growth.data, 0, 1) || !is_between(growth.traffic, 0, 1)) {
    throw InputError("growth: must be a share from 0 to 1 a month, such as 0.05 for 5%");
  }
  if (growth.months < 1 || growth.months > 600) throw InputError("months: must be from 1 to 600");
}

/// Every table gains rows in proportion.
Scenario grown(const Scenario& resolved, const Growth& growth, int month) {
  Scenario scenario = resolved;
  for (TableOptions& table : scenario.dataset.tables) {
    table.rows = std::llround(static_cast<double>(table.rows) * std::pow(1 + growth.data, month));
  }
  return scenario;
}

bool overflows(const Scenario& scenario) {
  return std::ranges::any_of(catalog::volumes_of(scenario), [](const catalog::Volume& volume) {
    return volume.device->size.count > 0 && volume.needed > volume.device->size;
  });
}

}  // namespace

Forecast forecast(const Scenario& scenario, const Targets& targets, const Growth& growth,
                  const StudyControl& control) {
  planning::check(scenario, targets);
  check(growth);
  const Scenario resolved = resolve(scenario);
  Forecast found{.months = growth.months};
  while (std::pow(1 + std::max(growth.data, growth.traffic), found.months) > kMostGrowth) {
    --found.months;
  }
  for (int month = found.months; month >= 0 && overflows(grown(resolved, growth, month)); --month) {
    found.disk_full_month = month;
  }

  Judge judge(control, 10);
  std::map<int, Assessment> by_month;
  // Bisects between the last month known to hold and the first known to break.
  const int end = found.disk_full_month.value_or(found.months + 1);
  int holds = -1;
  int breaks = end;
  while (breaks - holds > 1) {
    const int month = holds < 0 ? 0 : (holds + breaks) / 2;
    Targets then = targets;
    then.tps = std::min(1e7, targets.tps * std::pow(1 + growth.traffic, month));
    const Verdict verdict = judge.assess({grown(resolved, growth, month)}, then).front();
    (verdict.meets() ? holds : breaks) = month;
    by_month[month] = verdict.assessment;
    by_month[month].name = fmt::format("month {}", month);
  }
  if (breaks < end) found.target_breaks_month = breaks;
  for (const auto& [month, assessment] : by_month) found.simulated.push_back(assessment);

  add_notices(found, judge.notices());
  if (scenario.storage.data.size.count == 0) add_notice(found, estimation::no_disk_size_notice());
  return found;
}

}  // namespace pgwhatif
