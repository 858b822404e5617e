// A new profile or instance brings its own values. Those that it displaced are named.
#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::schema {

/// Whether a key is that of a profile or an instance.
bool brings_values(const std::string& key);

/// Updates `after.resets`, where `after` is `before` with the overrides.
void note_resets(const Scenario& before, const Overrides& overrides, Scenario& after);

}  // namespace pgwhatif::schema
