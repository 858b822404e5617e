// One fit for two snapshots and for a capture.
#pragma once

#include "importers/importer.hpp"
#include "importers/snapshot/fitted_mix.hpp"

namespace pgwhatif::importers::snapshot {

/// The server's settings, and over them those of the role that has most of the connections.
void import_server_settings(const JsonNode& snapshot, const Source& source, Findings& findings);

/// Writes tables, transactions, clients and the state at the start, and adds what was observed.
void fit_server(const Counters& server, const Samples& samples, const Source& source,
                Findings& findings);

}  // namespace pgwhatif::importers::snapshot
