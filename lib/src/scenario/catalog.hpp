// The devices, instances and mixes of models/ and of a user's file. docs/catalog.md has the format.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "pgwhatif/frontend/scenarios.hpp"
#include "pgwhatif/scenario.hpp"
#include "scenario/origins.hpp"
#include "scenario/product.hpp"

namespace pgwhatif::catalog {

struct Instance {
  HostOptions options{};
  InstanceProduct product{};
  bool has_store = false;
  schema::Origins origins{};  ///< Of each key that the entry sets.
};

struct Device {
  DeviceOptions options{};
  DeviceProduct product{};
  schema::Origins origins{};  ///< Of each key that the entry sets.
};

/// What a device's figures may depend on.
struct Purchase {
  Bytes size{};
  double iops = 0;         ///< Zero: those of the entry.
  std::string instance{};  ///< For an instance store.
};

/// A scenario may have come from another machine, without its user's catalog file.
bool is_missing(const std::string& user_file);

struct Entry;

/// Everything here throws InputError for a bad file or an unknown name.
/// Linux's target for the kind of device, which is taken to rotate if it is slower than an SSD's.
/// A value that is neither default stays.
void default_wbt_latency(DeviceOptions& device);

class Catalog {
 public:
  /// The user's entries take the place of built-in ones of the same name.
  explicit Catalog(const std::string& user_file = "");

  std::vector<CatalogItem> items() const;
  bool has(std::string_view kind, std::string_view name) const;

  Instance instance(const std::string& name) const;
  Device device(const std::string& name, const Purchase& purchase = {}) const;
  std::vector<TransactionOptions> mix(const std::string& name) const;

 private:
  struct BuiltIn {};
  explicit Catalog(BuiltIn);
  void add_file(std::string_view text, const std::string& source);
  void add_entry(const std::string& kind, schema::Node node, const schema::Origins& file_origins);
  const Entry& find(std::string_view kind, const std::string& name) const;

  std::vector<std::shared_ptr<const Entry>> entries_;
};

}  // namespace pgwhatif::catalog
