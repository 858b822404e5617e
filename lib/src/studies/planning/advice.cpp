// Tries single changes to a scenario, and ranks them by the capacity that they add.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/units.hpp"
#include "estimate/steady_estimate.hpp"
#include "pgwhatif/plan.hpp"
#include "results/text_format.hpp"
#include "scenario/schema.hpp"
#include "scenario/tree.hpp"
#include "scenario/volumes.hpp"
#include "studies/planning/judge.hpp"

namespace pgwhatif {
namespace {

using namespace planning;

/// About what another seed would change.
constexpr double kNegligibleGain = 0.03;

struct Change {
  std::string name;
  Overrides overrides;
  enum class Kind : std::uint8_t { setting, machine, disk, unsafe } kind;
  std::string note{};

  [[nodiscard]] bool is_hardware() const { return kind == Kind::machine || kind == Kind::disk; }
};

/// Leaves out those of the keys that are zero, which for a limit means none.
Overrides scaled(const Scenario& scenario, const std::vector<std::string>& keys, double factor) {
  Overrides overrides;
  for (const std::string& key : keys) {
    Scenario changed = scenario;
    const double value = *schema::get_number(scenario, key);
    schema::set_number(changed, key, std::min(value * factor, schema::parameter(key).maximum));
    if (value > 0) overrides.emplace_back(key, schema::get_text(changed, key));
  }
  return overrides;
}

std::vector<std::string> on_every_device(const Scenario& scenario,
                                         const std::vector<std::string>& names) {
  std::vector<std::string> keys;
  for (const std::string& name : names) {
    keys.push_back("storage.data." + name);
    if (scenario.storage.wal) keys.push_back("storage.wal." + name);
  }
  return keys;
}

/// A second device like the first, as large as WAL needs.
Overrides wal_volume(const Scenario& scenario) {
  Overrides overrides;
  if (scenario.storage.wal) return overrides;
  const std::string data = "storage.data";
  for (const std::string& key : schema::keys(scenario)) {
    const bool from_profile =
        key != data + ".profile" && !scenario.storage.data.profile.empty() &&
        (!scenario.origins.contains(key) ||
         catalog::is_from_entry(scenario.storage.data.profile, scenario.origins.at(key)));
    if (!schema::is_within(key, data) || key == data + ".size" || from_profile) continue;
    overrides.emplace_back("storage.wal" + key.substr(data.size()),
                           schema::get_text(scenario, key));
  }
  return overrides;
}

Overrides fillfactor_90(const Scenario& scenario) {
  Overrides overrides;
  const DatasetOptions& dataset = scenario.dataset;
  if (dataset.fillfactor > 90 && (dataset.pgbench_scale > 0 || dataset.tables.empty())) {
    overrides.emplace_back("dataset.fillfactor", "90");
  }
  for (std::size_t index = 0; index < dataset.tables.size(); ++index) {
    if (dataset.tables[index].fillfactor <= 90) continue;
    overrides.emplace_back(schema::element_key("dataset.tables", index) + ".fillfactor", "90");
  }
  return overrides;
}

std::vector<Change> changes_for(const Scenario& scenario) {
  using enum Change::Kind;
  const auto devices = [&](const std::vector<std::string>& names, double factor) {
    return scaled(scenario, on_every_device(scenario, names), factor);
  };
  const auto unless = [](bool already, const std::string& key, const std::string& value) {
    return already ? Overrides{} : Overrides{{key, value}};
  };
  const PostgresOptions& postgres = scenario.postgres;
  std::vector<Change> changes{
      {"twice the RAM", scaled(scenario, {"host.memory", "postgres.shared_buffers"}, 2), machine},
      {"twice the vCPUs", scaled(scenario, {"host.vcpus"}, 2), machine},
      {"twice the instance's storage limits",
       scenario.storage.data.network_attached
           ? scaled(scenario, {"host.network_storage.iops", "host.network_storage.throughput"}, 2)
           : Overrides{},
       machine},
      {"twice the IOPS", devices({"iops", "read_iops", "write_iops"}, 2), disk},
      {"twice the throughput", devices({"throughput", "read_throughput", "write_throughput"}, 2),
       disk},
      {"half the disk latency", devices({"read_latency", "write_latency", "flush_latency"}, 0.5),
       disk},
      {"a volume for WAL", wal_volume(scenario), disk},
      {"four times max_wal_size", scaled(scenario, {"postgres.max_wal_size"}, 4), setting,
       "crash recovery takes longer"},
      {"wal_compression = lz4",
       unless(postgres.wal_compression != WalCompression::off, "postgres.wal_compression", "lz4"),
       setting},
      {"fillfactor 90", fillfactor_90(scenario), setting, "the tables must be rewritten"},
      {"synchronous_commit = off",
       unless(postgres.synchronous_commit == SynchronousCommit::off, "postgres.synchronous_commit",
              "off"),
       unsafe, "WEAKENS DURABILITY: a crash loses the last commits"},
  };
  std::erase_if(changes, [](const Change& change) { return change.overrides.empty(); });
  return changes;
}

/// Goes past the vendor's rules if it must, and says so.
Scenario apply_change(const Scenario& scenario, Change& change) try {
  return replace(scenario, change.overrides);
} catch (const InputError&) {
  for (const std::string& key : on_every_device(scenario, {"profile"})) {
    change.overrides.emplace_back(key, "");
  }
  for (const std::string& key : on_every_device(scenario, {"size"})) {
    change.overrides.emplace_back(key, "0");
  }
  if (!scenario.storage.wal && change.overrides.front().first.starts_with("storage.wal")) {
    change.overrides = wal_volume(replace(scenario, {{"storage.data.profile", ""}}));
  }
  change.note = "beyond what this device offers";
  return replace(scenario, change.overrides);
}

/// The estimate's word is taken for a change that moves neither TPS nor a limit that is nearly
/// reached, where its own error could hide a gain.
std::optional<Assessment> if_nothing_changes(const Result& before, const Scenario& changed) {
  constexpr double kNearlyReached = 0.75;
  const Result after = estimation::steady_estimate(at_rate(changed, 0));
  const double gain = after.tps / before.tps - 1;
  const auto busiest = [](const Result& result) {
    double most = 0;
    for (const Limit& limit : result.bottleneck.limits)
      most = std::max(most, limit.utilisation.value_or(0));
    return most;
  };
  const bool relieved = busiest(before) > kNearlyReached && busiest(after) < kNearlyReached;
  if (relieved || !(std::abs(gain) < kNegligibleGain / 2)) return std::nullopt;
  return Assessment{.monthly_cost = catalog::monthly_cost(changed),
                    .margin = gain,
                    .limit = after.bottleneck.limit};
}

std::string summarise(const std::vector<Change>& changes, const std::vector<Assessment>& outcomes) {
  const Assessment* best = nullptr;
  bool disk_helps = false;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const Assessment& outcome = outcomes[index];
    if (*outcome.margin < kNegligibleGain || changes[index].kind == Change::Kind::unsafe) continue;
    disk_helps |= changes[index].kind == Change::Kind::disk;
    if (best == nullptr || outcome.margin > best->margin) best = &outcome;
  }
  const std::string verdict =
      best == nullptr ? "No single change that keeps durability adds capacity."
                      : fmt::format("The change that helps most is {}: {} more capacity.",
                                    best->name, format_percent(*best->margin));
  return disk_helps ? verdict : verdict + " A faster disk buys nothing here.";
}

}  // namespace

Advice advise(const Scenario& scenario, const StudyControl& control) {
  std::vector<Change> changes = changes_for(scenario);
  const Result estimated = estimation::steady_estimate(at_rate(scenario, 0));
  const bool screens =
      estimation::is_whole(estimated) && scenario.workload.sustained != Sustained::full_size;
  std::vector<Case> cases{{scenario}};
  std::vector<std::optional<Assessment>> unchanged;
  for (Change& change : changes) {
    Scenario changed = apply_change(scenario, change);
    changed.resets = scenario.resets;
    // What a setting does to WAL and checkpoints is too fine for it.
    unchanged.push_back(screens && (change.is_hardware() || estimated.wal.bytes == 0)
                            ? if_nothing_changes(estimated, changed)
                            : std::nullopt);
    if (!unchanged.back()) cases.push_back({std::move(changed)});
  }

  std::vector<Verdict> verdicts =
      Judge(control, static_cast<double>(cases.size()) / 2).assess_all(cases);
  auto verdict = verdicts.begin();
  verdict->assessment.name = "as it is";
  Advice advice{.baseline = verdict->assessment};
  const double capacity = advice.baseline.capacity_tps;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    Assessment& found = unchanged[index] ? *unchanged[index] : (++verdict)->assessment;
    found.name = changes[index].name;
    Assessment& outcome = advice.changes.emplace_back(found);
    if (unchanged[index]) outcome.capacity_tps = capacity * (1 + *outcome.margin);
    const Change& change = changes[index];
    outcome.changes = change.overrides;
    outcome.note = change.note;
    if (unchanged[index]) outcome.note += change.note.empty() ? "estimated" : "; estimated";
    outcome.margin = capacity > 0 ? outcome.capacity_tps / capacity - 1 : 0;
    // Hardware that the price list has not noticed is not free.
    if (change.is_hardware() && outcome.monthly_cost == advice.baseline.monthly_cost)
      outcome.monthly_cost.reset();
  }
  advice.summary = summarise(changes, advice.changes);
  std::ranges::stable_sort(advice.changes, std::greater(), &Assessment::capacity_tps);
  add_notices(advice, notices_of(verdicts));
  return advice;
}

}  // namespace pgwhatif
