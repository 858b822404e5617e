// What studies need of parameters, beyond reading them. A bad key or value throws InputError.
#pragma once

#include <string>
#include <string_view>

#include "pgwhatif/frontend/scenarios.hpp"

namespace pgwhatif::schema {

/// False where other values leave it unread, as uniform keys do `hot_rows`.
bool is_in_use(const Scenario& scenario, std::string_view key);

/// Rounds to what the parameter can hold and checks its range, but not its fit with other values
/// or a vendor's rules. Percentiles of a latency move with the median. Leaves `origins` alone.
void set_number(Scenario& scenario, std::string_view key, double number);

/// A number in the unit of the parameter, as `--set` takes it.
std::string to_text(std::string_view key, double number);

}  // namespace pgwhatif::schema
