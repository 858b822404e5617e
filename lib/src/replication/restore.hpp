// How long a host like this one takes to restore from the archive. Hours of WAL are too much to
// simulate, so each step takes as long as the slowest of the network, the device and the CPU.
#pragma once

#include "pgwhatif/options/replication.hpp"
#include "postgres/host.hpp"

namespace pgwhatif::sim {

/// Of the tables and indexes as they are now.
Duration base_download_time(Host& host, const ArchiveOptions& archive);

/// Of `bytes` of WAL like that which the host has written. Each page image stands for one page
/// that replay must write.
Duration replay_time(Host& host, const ArchiveOptions& archive, double bytes);

}  // namespace pgwhatif::sim
