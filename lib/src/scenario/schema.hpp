// Every parameter of a scenario, by key. An unknown key or a bad value throws InputError.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::schema {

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

/// False where other values leave it unread, as uniform keys do `hot_rows`.
bool is_in_use(const Scenario& scenario, std::string_view key);

/// Rounds to what the parameter can hold and checks its range, but not its fit with other values
/// or a vendor's rules. Percentiles of a latency move with the median. Leaves `origins` alone.
void set_number(Scenario& scenario, std::string_view key, double number);

/// A number in the unit of the parameter, as `--set` takes it.
std::string to_text(std::string_view key, double number);

/// "given", "measured", "datasheet", "fitted" or "assumed".
std::string_view name_of(OriginKind kind);

}  // namespace pgwhatif::schema
