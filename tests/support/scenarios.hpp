#pragma once

#include <string>

#include "pgwhatif/simulate.hpp"

namespace pgwhatif::testing {

/// Twelve times more data than memory, behind an IOPS limit. `base` comes before `changes`.
inline Scenario small(const Overrides& changes = {}, const Overrides& base = {}) {
  return replace(load("data/scenarios/small.toml", base), changes);
}

inline Result run(const Overrides& changes = {}, const Overrides& base = {}) {
  return simulate(small(changes, base));
}

inline bool warns(const Result& result, const std::string& text) {
  for (const std::string& warning : result.warnings) {
    if (warning.find(text) != std::string::npos) return true;
  }
  return false;
}

}  // namespace pgwhatif::testing
