#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace pgwhatif::sim {

enum class WaitEvent : std::uint8_t {
  cpu,
  idle,  ///< Between transactions, so part of no latency.
  client,
  data_read,
  data_prefetch,
  buffer_io,
  aio_completion,
  data_write,
  data_extend,
  data_flush,
  data_sync,
  wal_lock,
  wal_write,
  wal_sync,
  wal_init,
  commit_delay,
  row_lock,
  sync_rep,
  vacuum_delay,
  wal_read,
  spill_write,
  spill_read,
  consumer,
  temp_write,
  temp_read,
  table_lock,
  parallel_finish,
};

struct WaitEventInfo {
  std::string_view name;      ///< As version 18's pg_stat_activity shows it.
  std::string_view category;  ///< Its part of `Result::time_split_ms`.
};

inline constexpr std::array<WaitEventInfo, 27> kWaitEvents = {{
    {"CPU", "cpu"},
    {"Client:ClientRead", ""},
    {"Client:ClientRead", "client"},
    {"IO:DataFileRead", "reads"},
    {"IO:DataFilePrefetch", "reads"},
    {"IPC:BufferIo", "reads"},
    {"IO:AioIoCompletion", "reads"},
    {"IO:DataFileWrite", "writes"},
    {"IO:DataFileExtend", "writes"},
    {"IO:DataFileFlush", "writes"},
    {"IO:DataFileSync", "writes"},
    {"LWLock:WALWrite", "wal"},
    {"IO:WalWrite", "wal"},
    {"IO:WalSync", "wal"},
    {"IO:WalInitSync", "wal"},
    {"CPU", "wal"},  // The commit_delay sleep reports no event.
    {"Lock:transactionid", "locks"},
    {"IPC:SyncRep", "replication"},
    {"Timeout:VacuumDelay", "cost delay"},
    {"IO:WalRead", "reads"},
    {"IO:ReorderBufferWrite", "writes"},
    {"IO:ReorderBufferRead", "reads"},
    {"Client:WalSenderWriteData", "client"},
    {"IO:BuffileWrite", "writes"},
    {"IO:BuffileRead", "reads"},
    {"Lock:relation", "locks"},
    {"IPC:ParallelFinish", ""},
}};

}  // namespace pgwhatif::sim
