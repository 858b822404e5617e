// The names that a scenario can refer to.
#pragma once

#include <string>
#include <vector>

namespace pgwhatif {

struct CatalogItem {
  std::string kind{};  ///< "scenarios", "workloads", "devices" or "instances".
  std::string name{};
  std::string description{};
};

/// The built-in entries and those of a user's catalog file, grouped by kind.
std::vector<CatalogItem> list_catalog(const std::string& catalog_file = "");

}  // namespace pgwhatif
