#include "studies/planning/market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "scenario/volumes.hpp"

namespace pgwhatif::planning {
namespace {

using catalog::Catalog;
using catalog::Provisioned;
using Offers = std::vector<const VolumeOffer*>;

constexpr double kMebibyte = 1 << 20;
/// Room for bloat and temporary files.
constexpr double kSpaceFactor = 1.2;
/// `max_wal_size` is a soft limit: a late checkpoint, a slow archive or a slot takes WAL past it,
/// and a full WAL volume stops the server.
constexpr double kWalSpaceFactor = 2;

/// How finely a limit is searched: each rung is this many times the one below.
struct Steps {
  double iops;
  double throughput;
};
constexpr Steps kDataSteps{1.2, 1.4};
constexpr Steps kWalSteps{4, 2};

/// From `first` to `last`, in round numbers.
std::vector<double> ladder(double first, double last, double step) {
  std::vector<double> rungs{first};
  while (first > 0 && rungs.back() < last) {
    const double next = rungs.back() * step;
    const double unit = std::max(1.0, std::pow(10, std::floor(std::log10(next)) - 1));
    rungs.push_back(std::min(last, std::ceil(next / unit - 1e-9) * unit));
  }
  return rungs;
}

std::vector<std::string> chosen(const Catalog& catalog, const std::string& kind,
                                const std::vector<std::string>& patterns) {
  std::vector<std::string> priced;
  for (const CatalogItem& item : catalog.items()) {
    if (item.kind != kind) continue;
    const std::string date = kind == "devices" ? catalog.device(item.name).product.price_date
                                               : catalog.instance(item.name).product.price_date;
    if (!date.empty()) priced.push_back(item.name);
  }
  if (patterns.empty()) return priced;
  std::vector<std::string> names;
  for (const std::string& pattern : patterns) {
    bool matched = false;
    for (const std::string& name : priced) {
      const std::size_t length = pattern.ends_with('*') ? pattern.size() - 1 : std::string::npos;
      if (name.substr(0, length) != pattern.substr(0, length)) continue;
      matched = true;
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
    if (!matched) {
      throw InputError(fmt::format("{}: the catalog has no {} with a price{}", kind, quote(pattern),
                                   suggestion(pattern, priced)));
    }
  }
  return names;
}

/// Prices volumes for one role: data with WAL, data alone, or WAL.
class VolumeShop {
 public:
  VolumeShop(Scenario scenario, const Catalog& catalog, std::size_t volume,
             std::deque<VolumeOffer>& stock)
      : scenario_(std::move(scenario)), catalog_(catalog), volume_(volume), stock_(stock) {
    const catalog::Volume slot = catalog::volumes_of(scenario_).at(volume);
    key_ = slot.key;
    const bool has_wal = volume > 0 || !scenario_.storage.wal;
    const double wal = has_wal ? catalog::in_gibibytes(scenario_.postgres.max_wal_size) : 0;
    const double tables = catalog::in_gibibytes(slot.needed) - wal;
    size_ = gibibytes(std::llround(std::ceil(kSpaceFactor * tables + kWalSpaceFactor * wal)));
  }

  /// Each rung of whatever money buys more of: IOPS, throughput or size.
  Offers attached(const std::string& profile, Steps steps) {
    const catalog::Device device = catalog_.device(profile, {.size = size_});
    const catalog::DeviceProduct& product = device.product;
    const RateLimits& base = device.options.limits;
    const double gib = catalog::in_gibibytes(std::max(size_, product.min_size));
    Offers offers;
    if (product.provisioned == Provisioned::nothing) {
      const double most = product.iops_per_gib > 0 ? product.max_iops / product.iops_per_gib : 0;
      for (const double size : ladder(gib, std::ceil(most), steps.iops)) add(offers, profile, size);
      return offers;
    }
    const double base_throughput = base.throughput.bytes_per_second / kMebibyte;
    const double most_throughput = product.max_throughput.bytes_per_second / kMebibyte;
    for (const double iops : ladder(base.iops, product.max_iops, steps.iops)) {
      const bool extra = iops > base.iops && product.max_iops_per_gib > 0;
      const double size = std::max(gib, extra ? std::ceil(iops / product.max_iops_per_gib) : 0);
      if (product.provisioned == Provisioned::iops) {
        add(offers, profile, size, iops);
        continue;
      }
      for (const double throughput : ladder(base_throughput, most_throughput, steps.throughput)) {
        add(offers, profile, size, iops, throughput);
      }
    }
    return offers;
  }

  Offers store(const std::string& profile, const std::string& instance) {
    Offers offers;
    const Bytes size = catalog_.device(profile, {.instance = instance}).options.size;
    if (size >= size_) add(offers, profile, {{key_ + ".profile", profile}}, instance);
    return offers;
  }

 private:
  void add(Offers& offers, const std::string& profile, double gib, double iops = 0,
           double throughput = 0) {
    Overrides changes{{key_ + ".profile", profile},
                      {key_ + ".size", fmt::format("{:.0f}GiB", gib)}};
    std::string name = fmt::format("{} {} GiB", profile, format_rounded(gib));
    if (iops > 0) {
      changes.emplace_back(key_ + ".iops", fmt::format("{:.0f}", iops));
      name += fmt::format(" {} IOPS", format_rounded(iops));
    }
    if (throughput > 0) {
      changes.emplace_back(key_ + ".throughput",
                           fmt::format("{:.0f}MiB/s", std::floor(throughput)));
      name += fmt::format(" {} MiB/s", format_rounded(std::floor(throughput)));
    }
    add(offers, name, changes, "");
  }

  void add(Offers& offers, const std::string& name, const Overrides& changes,
           const std::string& instance) try {
    Scenario scenario = scenario_;
    scenario.host.instance = instance;
    scenario = replace(scenario, changes);
    const catalog::Volume volume = catalog::volumes_of(scenario).at(volume_);
    const catalog::DeviceProduct product = catalog_.device(volume.device->profile).product;
    offers.push_back(&stock_.emplace_back(VolumeOffer{
        {name, changes, catalog::monthly_cost(volume, catalog_).value_or(0), product.vendor},
        *volume.device,
        product.ephemeral}));
  } catch (const InputError&) {
    return;  // The vendor does not sell that.
  }

  Scenario scenario_;
  const Catalog& catalog_;
  std::size_t volume_;
  std::deque<VolumeOffer>& stock_;
  std::string key_;
  Bytes size_;
};

/// An instance brings its own CPU speed, but a scenario's may also stand for the weight of its
/// statements, as after calibration. So it moves along, relative to the scenario's own instance.
Overrides carried_cpu(const Scenario& scenario, const Catalog& catalog, const CpuCosts& offered) {
  const std::string key = "host.cpu.speed";
  double speed = scenario.origins.contains(key) ? scenario.host.cpu.speed : offered.speed;
  if (catalog.has("instances", scenario.host.instance)) {
    const double own = catalog.instance(scenario.host.instance).options.cpu.speed;
    speed = offered.speed * (scenario.host.cpu.speed / own);
  }
  if (speed == offered.speed) return {};
  return {{key, fmt::format("{:.4g}", speed)}};
}

/// Shared buffers keep their share of the memory.
std::optional<HostOffer> host_offer(const Scenario& scenario, const Catalog& catalog,
                                    const std::string& name) try {
  const catalog::Instance instance = catalog.instance(name);
  const double ratio =
      catalog::in_gibibytes(instance.options.memory) / catalog::in_gibibytes(scenario.host.memory);
  const double buffers = static_cast<double>(scenario.postgres.shared_buffers.count) * ratio;
  Overrides changes{
      {"host.instance", name},
      {"postgres.shared_buffers", format_postgres(mebibytes(std::llround(buffers / kMebibyte)))}};
  std::ranges::move(carried_cpu(scenario, catalog, instance.options.cpu),
                    std::back_inserter(changes));
  return HostOffer{{name, changes, monthly_price(instance.product), instance.product.vendor},
                   replace(scenario, changes).host,
                   instance.product.archive_price_per_gib};
} catch (const InputError&) {
  return std::nullopt;  // Too small to start on.
}

bool go_together(const Offer& host, const Offer& volume) {
  return volume.vendor.empty() || volume.vendor == host.vendor;
}

void append(Offers& offers, const Offers& more) {
  offers.insert(offers.end(), more.begin(), more.end());
}

}  // namespace

double Candidate::monthly_cost() const {
  const double server =
      host->monthly_cost + data->monthly_cost + (wal != nullptr ? wal->monthly_cost : 0);
  return server * protection->servers + protection->archived_gib * host->archive_price_per_gib;
}

std::string Candidate::name() const {
  return host->name + ", " + data->name + (wal != nullptr ? ", WAL on " + wal->name : "") +
         protection->name;
}

Overrides Candidate::changes() const {
  Overrides all = host->changes;
  const Overrides shared{{"storage.wal", "none"}};
  for (const Overrides* more :
       {&data->changes, wal != nullptr ? &wal->changes : &shared, &protection->changes}) {
    all.insert(all.end(), more->begin(), more->end());
  }
  return all;
}

Market::Market(const Scenario& scenario, const Targets& targets, const Search& search)
    : protections_(protections_for(scenario, targets)) {
  const Catalog catalog(scenario.catalog);
  const Scenario one_volume =
      replace(scenario,
              {{"storage.data.profile", ""}, {"storage.data.size", "0"}, {"storage.wal", "none"}});
  const Scenario two_volumes = replace(one_volume, {{"storage.wal", "{}"}});
  VolumeShop shared_shop(one_volume, catalog, 0, volumes_);
  VolumeShop data_shop(two_volumes, catalog, 0, volumes_);
  VolumeShop wal_shop(two_volumes, catalog, 1, volumes_);
  for (const std::string& name : chosen(catalog, "instances", search.instances)) {
    if (auto offer = host_offer(one_volume, catalog, name)) hosts_.push_back(std::move(*offer));
  }

  Offers shared;
  Offers data;
  Offers wal;
  for (const std::string& profile : chosen(catalog, "devices", search.devices)) {
    const catalog::DeviceProduct product = catalog.device(profile).product;
    const Offer sample{.vendor = product.vendor};
    for (const HostOffer& host : hosts_) {
      if (!product.instance_store || !go_together(host, sample)) continue;
      for (const VolumeOffer* store : shared_shop.store(profile, host.name)) {
        candidates_.push_back({&host, store});
      }
    }
    const auto takes_it = [&](const HostOffer& host) { return go_together(host, sample); };
    if (product.instance_store || std::ranges::none_of(hosts_, takes_it)) continue;
    append(shared, shared_shop.attached(profile, kDataSteps));
    append(data, data_shop.attached(profile, kDataSteps));
    if (!product.ephemeral) append(wal, wal_shop.attached(profile, kWalSteps));
  }

  for (const HostOffer& host : hosts_) {
    for (const VolumeOffer* volume : shared) candidates_.push_back({&host, volume});
    for (const VolumeOffer* volume : data) {
      for (const VolumeOffer* log : wal) candidates_.push_back({&host, volume, log});
    }
  }
  add_protection();
  if (candidates_.empty()) {
    throw InputError("none of the chosen instances takes a chosen device that can hold the data");
  }
  std::ranges::stable_sort(candidates_, {}, &Candidate::monthly_cost);
}

void Market::add_protection() {
  for (Candidate candidate : std::exchange(candidates_, {})) {
    if (!go_together(*candidate.host, *candidate.data) ||
        (candidate.wal != nullptr && !go_together(*candidate.host, *candidate.wal))) {
      continue;
    }
    for (const Protection& protection : protections_) {
      candidate.protection = &protection;
      if (candidate.data->ephemeral ? protection.for_ephemeral : protection.for_durable) {
        candidates_.push_back(candidate);
      }
    }
  }
}

}  // namespace pgwhatif::planning
