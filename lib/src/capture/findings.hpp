// What a capture's reader must be told of the server, and of what happened to it meanwhile.
#pragma once

#include <vector>

#include "capture/json.hpp"
#include "capture/server.hpp"
#include "pgwhatif/notice.hpp"

namespace pgwhatif::recording {

/// What cannot be seen. `host` is null from another machine.
std::vector<Notice> blind_spots(const ServerFacts& server, const Json& snapshot, const Json& host);
/// Restarts and resets between two readings of the server's totals.
std::vector<Notice> breaks_in_totals(const Json& before, const Json& after);
/// Resets and evictions in pg_stat_statements between two snapshots.
std::vector<Notice> breaks_in_statements(const Json& before, const Json& after);

}  // namespace pgwhatif::recording
