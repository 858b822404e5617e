// The catalog's names, and a scenario's parameters by key. An unknown key throws InputError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

struct CatalogItem {
  std::string kind{};  ///< "scenarios", "workloads", "devices" or "instances".
  std::string name{};
  std::string description{};
};

/// The built-in entries and those of a user's catalog file, grouped by kind.
std::vector<CatalogItem> list_catalog(const std::string& catalog_file = "");
std::string to_json(const std::vector<CatalogItem>& items);

/// What `pgwhatif show` prints: a scenario's values, and where each came from.
std::string inputs_as_text(const Scenario& scenario, bool with_defaults);
std::string inputs_as_json(const Scenario& scenario, bool with_defaults);

namespace catalog {

/// In US dollars, for every server and the archive. Empty if a price is unknown.
std::optional<double> monthly_cost(const Scenario& scenario);

}  // namespace catalog

namespace schema {

enum class Type : std::uint8_t {
  boolean,
  integer,
  number,
  size,
  duration,
  throughput,
  latency,  ///< A duration, or a table of percentiles.
  choice,
  text
};

struct Parameter {
  std::string key{};  ///< With "[]" for any element of a list: "dataset.tables[].rows".
  Type type = Type::text;
  std::string unit{};  ///< Of the range and of get_number(): "B", "s", "B/s" or none.
  double minimum = 0;
  double maximum = 0;
  bool optional = false;  ///< May be "none", or -1 under [postgres].
  std::vector<std::string> choices{};
  std::string default_value{};
  std::string help{};
  bool shrinks = false;  ///< In a miniature, by the same factor as the data.
};

/// In the order of a scenario file.
const std::vector<Parameter>& parameters();
/// Takes "dataset.tables[3].rows" as well as "dataset.tables[].rows".
const Parameter& parameter(std::string_view key);

/// The key of every value that this scenario has, with the elements of its lists.
std::vector<std::string> keys(const Scenario& scenario);

/// As `--set` takes it. To change a value with all that follows from it, use replace().
std::string get_text(const Scenario& scenario, std::string_view key);

/// In the parameter's unit; a latency's median. Empty for text, a choice or "none".
std::optional<double> get_number(const Scenario& scenario, std::string_view key);

/// "given", "measured", "datasheet", "fitted" or "assumed".
std::string_view name_of(OriginKind kind);

}  // namespace schema

}  // namespace pgwhatif
