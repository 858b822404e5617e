// A server may have thousands of tables, and a scenario has a few dozen. None is dropped.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"
#include "importers/scan.hpp"
#include "importers/snapshot/activity.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

constexpr std::size_t kMostTables = 60;
constexpr std::size_t kMostIndexes = 500;

using Tables = std::vector<TableCounts>;
using QualifiedName = std::pair<std::string, std::string>;

std::string signature(const IndexCounts& index) {
  std::string text = index.definition["method"].text();
  for (const JsonNode& column : index.definition["columns"].items()) {
    text += " " + column["name"].text();
  }
  return text;
}

/// The topmost partitioned table above each one.
std::map<std::string, QualifiedName> roots_of(const JsonNode& partitioned) {
  std::map<std::string, JsonNode> parents;
  for (const JsonNode& table : partitioned.items()) parents[table["relid"].text()] = table;
  std::map<std::string, QualifiedName> roots;
  for (const auto& [id, table] : parents) {
    JsonNode root = table;
    for (int level = 0; level < 100 && parents.contains(root["parent"].text()); ++level) {
      root = parents.at(root["parent"].text());
    }
    roots[id] = {root["schemaname"].text(), root["relname"].text()};
  }
  return roots;
}

/// A name that statements use and no table has is that of a partitioned table.
std::set<std::string> absent_tables(const Tables& tables,
                                    const std::vector<StatementCounts>& statements) {
  std::set<std::string> names;
  for (const StatementCounts& each : statements)
    names.insert(each.tables.begin(), each.tables.end());
  for (const TableCounts& table : tables) names.erase(table.mentions.front());
  return names;
}

TableCounts fold_partitions(Tables parts, const QualifiedName& name) {
  std::ranges::stable_sort(
      parts, {}, [](const TableCounts& part) { return read_number(part.heap.files[0].id); });
  // The model adds rows to the last partition.
  const auto filling = std::ranges::max_element(parts, {}, &TableCounts::inserted);
  if (filling->inserted > 0) std::rotate(filling, filling + 1, parts.end());
  TableCounts whole{
      .definition = std::ranges::max_element(parts, {}, &TableCounts::rows)->definition,
      .schema = name.first,
      .name = name.second,
      .mentions = {to_lower(name.second)}};
  std::map<std::pair<std::string, int>, std::size_t> places;
  double rows = 0;
  for (const TableCounts& part : parts) rows += part.rows;
  for (const TableCounts& part : parts) {
    const double rows_before = whole.rows;
    whole.add(part);
    std::map<std::string, int> alike;
    double scans = 0;
    for (const IndexCounts& index : part.indexes) {
      const std::string key = signature(index);
      const auto [place, added] = places.emplace(std::pair(key, alike[key]++), places.size());
      if (added) whole.indexes.push_back({.definition = index.definition, .name = index.name});
      IndexCounts& sum = whole.indexes[place->second];
      // An empty partition has no statistics of its columns.
      if (index.blocks.pages > sum.blocks.pages) sum.definition = index.definition;
      if (added && index.name.starts_with(part.name)) {
        sum.name = whole.name + index.name.substr(part.name.size());
      }
      sum.add(index);
      if (2 * rows_before >= rows) sum.newer_scans += index.scans;
      scans += index.scans;
    }
    if (part.rows > 0) whole.partitions.push_back({part.rows, scans, part.inserted});
  }
  return whole;
}

Tables fold_all_partitions(Tables tables, const JsonNode& partitioned,
                           const std::vector<StatementCounts>& statements,
                           std::vector<std::string>& notices) {
  const auto roots = roots_of(partitioned);
  const std::set<std::string> absent = absent_tables(tables, statements);
  const auto parent_of = [&](const TableCounts& table) -> std::optional<QualifiedName> {
    if (const auto root = roots.find(table.definition["parent"].text()); root != roots.end()) {
      return root->second;
    }
    if (partitioned) return std::nullopt;
    const std::string& name = table.mentions.front();
    for (std::size_t end = name.rfind('_'); end != std::string::npos && end > 0;
         end = name.rfind('_', end - 1)) {
      const bool numbered =
          name.find_first_of("0123456789", end) != std::string::npos || name.ends_with("_default");
      if (numbered && absent.contains(name.substr(0, end))) {
        return QualifiedName{table.schema, table.name.substr(0, end)};
      }
    }
    return std::nullopt;
  };
  Tables folded;
  std::map<QualifiedName, Tables> families;
  for (TableCounts& table : tables) {
    const std::optional<QualifiedName> parent = parent_of(table);
    (parent ? families[*parent] : folded).push_back(std::move(table));
  }
  for (auto& [name, parts] : families) {
    if (!partitioned) {
      notices.push_back(fmt::format("{} tables are taken for partitions of {}, by their names",
                                    parts.size(), quote(name.second)));
    }
    folded.push_back(fold_partitions(std::move(parts), name));
  }
  return folded;
}

void merge_into(TableCounts& whole, const TableCounts& table) {
  whole.add(table);
  for (const IndexCounts& index : table.indexes) {
    if (whole.indexes.empty()) whole.indexes.push_back({.name = "their indexes"});
    whole.indexes[0].add(index);
  }
}

}  // namespace

Tables fold_tables(Tables tables, const JsonNode& partitioned,
                   const std::vector<StatementCounts>& statements,
                   std::vector<std::string>& notices) {
  tables = fold_all_partitions(std::move(tables), partitioned, statements, notices);
  std::ranges::stable_sort(tables, std::greater(), [](const TableCounts& table) {
    return std::pair(table.blocks_used(), table.heap.pages);
  });
  Tables kept;
  TableCounts used{.schema = "public", .name = "(other tables)"};
  TableCounts idle{.schema = "public", .name = "(idle tables)"};
  std::size_t indexes = 0;
  for (TableCounts& table : tables) {
    if (kept.size() < kMostTables && indexes + table.indexes.size() <= kMostIndexes) {
      indexes += table.indexes.size();
      kept.push_back(std::move(table));
    } else {
      merge_into(table.blocks_used() > 0 ? used : idle, table);
    }
  }
  for (const TableCounts* merged : {&used, &idle}) {
    if (merged->mentions.empty()) continue;
    notices.push_back(fmt::format("the {} least used tables are merged into {}",
                                  merged->heap.files.size(), quote(merged->name)));
    kept.push_back(*merged);
  }
  std::ranges::stable_sort(kept, std::greater(),
                           [](const TableCounts& table) { return table.heap.pages; });
  return kept;
}

}  // namespace pgwhatif::importers::snapshot
