#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "kernel/machine.hpp"
#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/postgres.hpp"
#include "postgres/autovacuum.hpp"
#include "postgres/background_writer.hpp"
#include "postgres/checkpointer.hpp"
#include "postgres/storage_context.hpp"
#include "postgres/table.hpp"
#include "postgres/table_lock.hpp"
#include "postgres/temp_files.hpp"

namespace pgwhatif::sim {

struct HostSetup {
  HostOptions host;
  StorageOptions storage;
  PostgresOptions postgres;
  DatasetOptions dataset;  ///< With pgbench's tables spelled out.
  Bytes ready_wal;
  Duration first_autovacuum;
  std::int64_t pages_per_extent = 0;  ///< As StorageContext has it.
};

/// The pages of a data set as loaded.
std::int64_t loaded_pages(const DatasetOptions& dataset);

/// A machine with PostgreSQL on it. Two hosts of one data set number their pages alike.
class Host {
 public:
  Host(Engine& engine, HostSetup setup, const Random& random);

  [[nodiscard]] const HostSetup& setup() const { return setup_; }
  Machine& machine() { return machine_; }
  [[nodiscard]] const StorageContext& context() const { return context_; }
  Wal& wal() { return wal_; }
  BufferPool& pool() { return pool_; }
  Transactions& transactions() { return transactions_; }
  Checkpointer& checkpointer() { return checkpointer_; }
  Autovacuum& autovacuum() { return autovacuum_; }
  TempFiles& temp_files() { return temp_files_; }
  TableLock& table_lock() { return table_lock_; }
  /// Holds the relations that a job builds. Its pages have no state.
  Fork& new_relations() { return *new_relations_; }
  [[nodiscard]] const TableShapes& shapes() const { return shapes_; }
  /// In the order of `shapes`.
  std::deque<Table>& tables() { return tables_; }
  /// The largest table if `name` is empty.
  Table& table(std::string_view name);

  /// Starts the background processes.
  void start(Duration first_checkpoint);
  /// The same in two steps: those that run during recovery, and then the rest.
  void start_recovery(Duration first_checkpoint);
  void promote();
  /// Stops every process where it stands, as a loss of power does.
  void halt() { machine_.cpu().halt(); }

  /// Readies a new session for work, and takes its memory from the page cache.
  void connect(Session& session);
  void disconnect();
  /// A job's own memory, which the page cache loses too.
  void set_job_memory(Bytes memory);
  /// Those on the heaps' pages, less those in the statistics.
  [[nodiscard]] std::int64_t uncounted_dead_rows();

 private:
  void update_memory();

  HostSetup setup_;
  TableShapes shapes_;
  Machine machine_;
  Wal wal_;
  WalWriter wal_writer_;
  BufferPool pool_;
  IoWorkers io_workers_;
  PageLog page_log_;
  Transactions transactions_;
  TempFiles temp_files_;
  StorageContext context_;
  std::deque<Table> tables_;
  Checkpointer checkpointer_;
  BackgroundWriter background_writer_;
  Autovacuum autovacuum_;
  TableLock table_lock_;
  Fork* new_relations_ = nullptr;
  Bytes job_memory_{};
  int connections_ = 0;
  int sessions_seen_ = 0;
};

}  // namespace pgwhatif::sim
