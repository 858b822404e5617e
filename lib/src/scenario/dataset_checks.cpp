#include "scenario/dataset_checks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "scenario/tables.hpp"
#include "scenario/tree.hpp"

namespace pgwhatif {
namespace {

using schema::element_key;
using schema::KeyError;
using schema::require;

constexpr std::size_t max_indexes = 1000;
constexpr double max_table_bytes = 500e12;

template <typename Named>
const Named& find_named(const std::vector<Named>& all, const std::string& name,
                        const std::string& key, const std::string& absent) {
  std::vector<std::string> names;
  for (const Named& candidate : all) {
    if (candidate.name == name) return candidate;
    names.push_back(candidate.name);
  }
  throw KeyError(key, absent + " " + quote(name) + suggestion(name, names));
}

void check_heat(const std::vector<HeatClass>& classes, const std::string& key) {
  constexpr double kWhole = 1.001;  // Shares that were rounded may add up to a little more.
  HeatClass sum{.pages = 0};
  for (std::size_t number = 0; number < classes.size(); ++number) {
    const HeatClass& each = classes[number];
    sum.reads += each.reads;
    sum.writes += each.writes;
    if (!each.start) sum.pages += each.pages;
    require(each.start.value_or(0) + each.pages <= kWhole, element_key(key, number) + ".start",
            "with its pages, passes the end of the relation");
  }
  require(sum.pages <= kWhole, key, "the scattered classes have more than all of the pages");
  require(sum.reads <= kWhole, key, "the classes have more than all of the reads");
  require(sum.writes <= kWhole, key, "the classes have more than all of the writes");
}

void check_index(const IndexOptions& index, const std::string& key) {
  const IndexOptions plain;
  const auto only_for = [&](bool applies, bool given, const char* name, const char* methods) {
    require(applies || !given, key + "." + name, fmt::format("applies only to {}", methods));
  };
  const bool btree = index.method == IndexMethod::btree;
  const bool brin = index.method == IndexMethod::brin;
  only_for(btree, index.deduplicated, "deduplicated", "a B-tree");
  only_for(btree, index.value_span != plain.value_span, "value_span", "a B-tree");
  only_for(btree || brin, index.correlation.has_value(), "correlation", "a B-tree or BRIN");
  only_for(!btree && !brin, index.keys_per_row != plain.keys_per_row, "keys_per_row", "GIN");
  only_for(brin, index.pages_per_range != plain.pages_per_range, "pages_per_range", "BRIN");
  only_for(!brin, !index.heat.empty(), "heat", "a B-tree or GIN");
  check_heat(index.heat, key + ".heat");
}

void check_table(const TableOptions& table, const std::string& key) {
  require(!table.name.empty(), key + ".name", "a table needs a name");
  require(static_cast<double>(table.rows) * table.toast.share *
                      static_cast<double>(table.toast.width.count) <=
                  max_table_bytes &&
              loaded_bytes(table) <= max_table_bytes,
          key + ".rows", "makes the table larger than the limit of 500 TB");
  require(table.row_width_deviation <= table.row_width, key + ".row_width_deviation",
          "must not be above row_width");
  check_heat(table.heat, key + ".heat");
  std::set<std::string> names;
  for (std::size_t number = 0; number < table.indexes.size(); ++number) {
    const IndexOptions& index = table.indexes[number];
    require(index.name.empty() || names.insert(index.name).second, key + ".indexes",
            "two are named " + quote(index.name));
    check_index(index, element_key(key + ".indexes", number));
  }
}

}  // namespace

void check_tables(const DatasetOptions& dataset) {
  std::set<std::string> names;
  const std::vector<TableOptions> all = tables_of(dataset);
  const std::size_t first_own = all.size() - dataset.tables.size();
  std::size_t indexes = 0;
  for (std::size_t number = 0; number < all.size(); ++number) {
    const TableOptions& table = all[number];
    const bool fresh_name = names.insert(table.name).second;
    if (number < first_own) continue;
    const std::string key = element_key("dataset.tables", number - first_own);
    check_table(table, key);
    require(fresh_name, key + ".name", "there is already a table " + quote(table.name));
    indexes += table.indexes.size();
    require(indexes <= max_indexes, key + ".indexes", "passes the limit of 1000 indexes in all");
  }
}

void check_foreign_keys(const std::vector<TableOptions>& tables, std::size_t own) {
  for (std::size_t number = 0; number < own; ++number) {
    const std::vector<ForeignKeyOptions>& keys = tables[tables.size() - own + number].foreign_keys;
    for (std::size_t at = 0; at < keys.size(); ++at) {
      const std::string key =
          element_key(element_key("dataset.tables", number) + ".foreign_keys", at);
      require(!keys[at].table.empty(), key + ".table", "name the table that it refers to");
      const TableOptions& parent = find_table(tables, keys[at].table, key + ".table");
      require(find_index(parent, keys[at].index, key + ".index").method == IndexMethod::btree,
              key + ".index", "a foreign key is checked through a B-tree");
      check_keys(keys[at].keys, key + ".keys");
    }
  }
}

void check_keys(const KeyOptions& keys, const std::string& key) {
  require(keys.first < keys.last, key + ".first", "must be below keys.last");
}

const TableOptions& find_table(const std::vector<TableOptions>& tables, const std::string& name,
                               const std::string& key) {
  if (!name.empty()) return find_named(tables, name, key, "the data set has no table");
  return *std::ranges::max_element(tables, {},
                                   [](const TableOptions& table) { return loaded_bytes(table); });
}

const IndexOptions& find_index(const TableOptions& table, const std::string& name,
                               const std::string& key) {
  const std::string absent = fmt::format("table {} has no index", quote(table.name));
  if (!name.empty()) return find_named(table.indexes, name, key, absent);
  require(!table.indexes.empty(), key, absent + " to find rows by; add [[dataset.tables.indexes]]");
  return table.indexes.front();
}

}  // namespace pgwhatif
