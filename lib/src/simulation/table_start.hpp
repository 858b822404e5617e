#pragma once

#include "access/mix.hpp"
#include "pgwhatif/options/start.hpp"
#include "postgres/host.hpp"

namespace pgwhatif::sim {

/// Gives the host's tables the past that `start` describes: updates by the mix, then dead rows.
void prepare_tables(Host& host, const Mix& mix, const StartOptions& start, const Random& random);

}  // namespace pgwhatif::sim
