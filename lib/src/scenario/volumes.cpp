#include "scenario/volumes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "core/text.hpp"
#include "core/units.hpp"
#include "scenario/fields/fields.hpp"
#include "scenario/tables.hpp"
#include "scenario/tree.hpp"
#include "scenario/value.hpp"

namespace pgwhatif::catalog {
namespace {

using namespace schema;

Bytes whole_gibibytes(double bytes) {
  return gibibytes(std::llround(std::ceil(std::min(bytes, any_size.maximum) / gib)));
}

bool is_listed(const Volume& volume, const Catalog& catalog) {
  return catalog.has("devices", volume.device->profile);
}

/// Whether the value is the profile's to decide.
bool follows(const Scenario& scenario, const Volume& volume, std::string_view name) {
  const auto origin = scenario.origins.find(child_key(volume.key, name));
  return origin == scenario.origins.end() ||
         origin->second.source.starts_with(volume.device->profile + ": ");
}

Device as_bought(const Scenario& scenario, const Volume& volume, const Catalog& catalog) {
  return catalog.device(volume.device->profile,
                        {.size = size_of(volume, catalog),
                         .iops = follows(scenario, volume, "iops") ? 0 : volume.device->limits.iops,
                         .instance = volume.host->instance});
}

/// Visits each value that follows a profile, with the text and origin that the profile gives it.
void for_each_follower(Scenario& scenario, const Catalog& catalog,
                       const std::function<void(const Leaf&, const std::string&,
                                                const std::optional<Origin>&)>& visit) {
  for (const Volume& volume : volumes_of(scenario)) {
    if (!is_listed(volume, catalog)) continue;
    Device sold = as_bought(scenario, volume, catalog);
    for (const auto& [name, field] : leaves(device_fields(sold.options))) {
      if (name == "profile" || !follows(scenario, volume, name)) continue;
      const std::string key = child_key(volume.key, name);
      std::optional<Origin> origin;
      if (sold.origins.contains(name))
        origin = from_entry(sold.options.profile, sold.origins[name]);
      visit({key, find_field(scenario_fields(scenario), key)}, text_of(field), origin);
    }
  }
}

/// A measured or fitted limit says what a device did, not what was ordered.
bool is_ordered(const Scenario& scenario, const std::string& key) {
  const auto origin = scenario.origins.find(key);
  return origin == scenario.origins.end() ||
         (origin->second.kind != OriginKind::measured && origin->second.kind != OriginKind::fitted);
}

void check_limits(const Scenario& scenario, const Volume& volume, const Catalog& catalog) {
  const Bytes size = size_of(volume, catalog);
  const Device sold = catalog.device(volume.device->profile, {.size = size});
  const DeviceProduct& product = sold.product;
  const auto at_most = [&](const char* name, double included, double most,
                           const std::string& rule) {
    const std::string key = child_key(volume.key, name);
    const double value = *get_number(scenario, key);
    if (most == 0 || !is_ordered(scenario, key)) return;
    if (value > 0 && value <= std::max(included, most)) return;
    throw KeyError(key,
                   fmt::format("{} allows at most {}{}; set {}.profile = \"\" to lift its rules",
                               sold.options.profile, to_text(key, std::max(included, most)), rule,
                               volume.key));
  };
  const double iops = volume.device->limits.iops;
  const double included_iops = sold.options.limits.iops;
  const double included_throughput = sold.options.limits.throughput.bytes_per_second;
  at_most("iops", included_iops, product.max_iops, "");
  at_most("iops", included_iops, product.max_iops_per_gib * in_gibibytes(size),
          " on " + format_rounded(size));
  at_most("throughput", included_throughput, product.max_throughput.bytes_per_second, "");
  at_most("throughput", included_throughput,
          product.max_throughput_per_iops.bytes_per_second * iops,
          fmt::format(" at {} IOPS", format_rounded(iops)));
}

void check_product(const Scenario& scenario, const Volume& volume, const Catalog& catalog) {
  const std::string& name = volume.device->profile;
  const DeviceProduct product = catalog.device(name).product;
  const std::string& instance = volume.host->instance;
  if (product.instance_store && catalog.has("instances", instance) &&
      !catalog.instance(instance).has_store) {
    throw KeyError(volume.key + ".profile", quote(instance) + " has no instance store");
  }
  check_limits(scenario, volume, catalog);
  const Bytes size = size_of(volume, catalog);
  if (size < product.min_size) {
    throw KeyError(volume.key + ".size",
                   fmt::format("{} starts at {}", name, format_rounded(product.min_size)));
  }
  if (product.max_size.count > 0 && size > product.max_size) {
    throw KeyError(
        volume.key + ".size",
        fmt::format("{} ends at {}, short of {}; set {}.profile = \"\" to lift its rules", name,
                    format_rounded(product.max_size), format_rounded(size), volume.key));
  }
}

}  // namespace

std::vector<Volume> volumes_of(const Scenario& scenario) {
  const double data = loaded_bytes(scenario.dataset);
  const auto wal = static_cast<double>(scenario.postgres.max_wal_size.count);
  const StorageOptions& storage = scenario.storage;
  std::vector<Volume> volumes{{"storage.data", &storage.data, &scenario.host,
                               whole_gibibytes(storage.wal ? data : data + wal)}};
  if (storage.wal) {
    volumes.push_back({"storage.wal", &*storage.wal, &scenario.host, whole_gibibytes(wal)});
  }
  return volumes;
}

Bytes size_of(const Volume& volume, const Catalog& catalog) {
  const DeviceOptions& device = *volume.device;
  if (device.size.count > 0) return device.size;
  if (!is_listed(volume, catalog)) return volume.needed;
  const Device sold = catalog.device(device.profile, {.size = volume.needed});
  const double per_gib = sold.product.max_iops_per_gib;
  const bool extra_iops = per_gib > 0 && device.limits.iops > sold.options.limits.iops;
  return std::max({volume.needed, sold.product.min_size,
                   whole_gibibytes(extra_iops ? device.limits.iops / per_gib * gib : 0)});
}

Origin from_entry(const std::string& entry, Origin origin) {
  origin.source = entry + ": " + (origin.source.empty() ? "the catalog" : origin.source);
  return origin;
}

void follow_profiles(Scenario& scenario, const Catalog& catalog) {
  for_each_follower(scenario, catalog, [&](const Leaf& leaf, const auto& text, const auto& origin) {
    store(leaf.field, text);
    scenario.origins.erase(leaf.key);
    if (origin) scenario.origins[leaf.key] = *origin;
  });
}

void keep_edits(Scenario& scenario, const Catalog& catalog) {
  for_each_follower(scenario, catalog, [&](const Leaf& leaf, const auto& text, const auto&) {
    if (text_of(leaf.field) != text) scenario.origins[leaf.key] = {};
  });
}

void check_vendor_rules(const Scenario& scenario, const Catalog& catalog) {
  const HostOptions* store_in_use = nullptr;
  for (const Volume& volume : volumes_of(scenario)) {
    if (is_listed(volume, catalog)) {
      check_product(scenario, volume, catalog);
      if (catalog.device(volume.device->profile).product.instance_store &&
          std::exchange(store_in_use, volume.host) == volume.host && volume.key.ends_with(".wal")) {
        throw KeyError(volume.key + ".profile", "the data device is already the instance store");
      }
    }
    const Bytes size = size_of(volume, catalog);
    if (size < volume.needed) {
      throw KeyError(volume.key + ".size",
                     fmt::format("{} cannot hold the {} that the tables and max_wal_size put on it",
                                 format_rounded(size), format_rounded(volume.needed)));
    }
  }
}

std::optional<double> monthly_cost(const Volume& volume, const Catalog& catalog) {
  if (!is_listed(volume, catalog)) return std::nullopt;
  const Bytes size = size_of(volume, catalog);
  const DeviceProduct product = catalog.device(volume.device->profile, {.size = size}).product;
  if (product.price_date.empty()) return std::nullopt;
  return monthly_price(product, size, volume.device->limits);
}

std::optional<double> monthly_cost(const Scenario& scenario) {
  if (is_missing(scenario.catalog)) return std::nullopt;
  const Catalog catalog(scenario.catalog);
  double cost = 0;
  for (const Volume& volume : volumes_of(scenario)) {
    const std::optional<double> volume_cost = monthly_cost(volume, catalog);
    if (!volume_cost) return std::nullopt;
    cost += *volume_cost;
    if (!volume.key.ends_with(".data")) continue;  // Each host has one data volume.
    if (!catalog.has("instances", volume.host->instance)) return std::nullopt;
    const InstanceProduct host = catalog.instance(volume.host->instance).product;
    if (host.price_date.empty()) return std::nullopt;
    cost += monthly_price(host);
  }
  return cost;
}

}  // namespace pgwhatif::catalog
