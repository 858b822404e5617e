#pragma once

#include "pgwhatif/scenario.hpp"

namespace pgwhatif {

/// How the jobs fit their tables, which are spelled out. Throws KeyError.
void check_jobs(const Scenario& resolved);

}  // namespace pgwhatif
