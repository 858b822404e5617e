// Walks over fields: to list them, to find one by key, and to fill them from TOML.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scenario/field.hpp"
#include "scenario/node.hpp"

namespace pgwhatif::schema {

/// "host" and "vcpus" make "host.vcpus".
std::string child_key(std::string_view table, std::string_view name);
/// "dataset.tables" and 0 make "dataset.tables[0]".
std::string element_key(std::string_view list, std::size_t index);
/// Whether `key` is `group` or lies within it.
bool is_within(std::string_view key, std::string_view group);

inline void require(bool holds, const std::string& key, const std::string& cause) {
  if (!holds) throw KeyError(key, cause);
}

struct Leaf {
  std::string key;
  Field field;
};

/// Every value under `fields`. Throws KeyError for a list that is too long.
std::vector<Leaf> leaves(const Fields& fields, const std::string& table = "");

/// Throws KeyError.
Field find_field(const Fields& fields, const std::string& key);

/// Fills fields from TOML, in the order in which they are declared. A list replaces the old one;
/// a name such as "tables[0]" changes or appends one element. Throws KeyError.
class Assigner {
 public:
  virtual ~Assigner() = default;
  void assign(const Fields& fields, const Node& table, const std::string& table_key = "");

 protected:
  virtual void set(const Leaf& leaf, const Node& node);
  /// Comes before any change to a group, and says whether all that it held is about to go.
  virtual void enter(const std::string& /*key*/, bool /*replaced*/) {}
  virtual void unknown(const Fields& fields, const std::string& table_key, const Node& node);

 private:
  void assign_field(const Field& field, const Node& node, const std::string& table_key);
  void assign_list(const Field& field, const Node& node, const std::string& key);
};

}  // namespace pgwhatif::schema
