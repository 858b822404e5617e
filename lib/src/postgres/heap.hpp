// A table's heap: heap_insert, heap_update and heap_delete, pruning on access, and the placing of
// rows by hio.c. Left out: the pages of the visibility and free space maps, and bulk extension.
#pragma once

#include <cstdint>

#include "pgwhatif/options/dataset.hpp"
#include "postgres/session.hpp"
#include "postgres/storage_context.hpp"

namespace pgwhatif::sim {

/// What pg_stat_user_tables shows, and autovacuum acts on.
struct TableStatistics {
  std::int64_t live_rows = 0;
  std::int64_t dead_rows = 0;
  std::int64_t updates = 0;
  std::int64_t hot_updates = 0;
  /// With `dead_rows`, sums to the dead rows that were made and left for VACUUM.
  std::int64_t vacuumed_rows = 0;
  std::int64_t inserts_since_vacuum = 0;
  std::int64_t changes_since_analyze = 0;
};

class Heap {
 public:
  Heap(const StorageContext& context, int number, const TableOptions& options, Random random);

  [[nodiscard]] Fork& fork() const { return fork_; }
  [[nodiscard]] std::int64_t rows_per_page() const { return rows_per_page_; }
  [[nodiscard]] std::int64_t loaded_rows() const { return loaded_rows_; }
  [[nodiscard]] std::int64_t loaded_pages() const { return loaded_pages_; }
  /// Keys run from zero to here, in the order of insertion.
  [[nodiscard]] std::int64_t key_count() const { return key_count_; }

  [[nodiscard]] std::int64_t home_block(std::int64_t key) const;
  /// Where the row is now. Which rows have left their home is decided by a hash of the key.
  [[nodiscard]] PageId page_of(std::int64_t key) const;

  /// What every reader of a pinned page does: pruning and hint bits.
  void visit(Backend& backend, Buffer& buffer) {
    if (buffer.state.wear >= Wear::unsettled) tidy(backend, buffer);
  }
  /// Removes the dead versions that no snapshot needs, without logging. Returns how many.
  int prune(Buffer& buffer);

  /// Returns the new row's key.
  Task<std::int64_t> insert(Session& session);
  /// Returns whether the update was HOT.
  Task<bool> update(Session& session, Buffer& buffer, std::int64_t key, bool may_be_hot);
  void remove(Session& session, Buffer& buffer);
  void log_row_lock(Session& session, Buffer& buffer);

  /// Appends pages for rows that left their homes before the run, in the given states.
  void append_moved_rows(std::int64_t rows, const std::function<PageState(int)>& page_with);

  TableStatistics statistics;

 private:
  void tidy(Backend& backend, Buffer& buffer);
  Task<bool> move_row(Session& session, Buffer& buffer, std::int64_t key);
  Task<Buffer*> find_room(Session& session);
  Task<Buffer*> search_for_room(Session& session, Buffer* full);
  [[nodiscard]] WalRecord row_record(int overhead, bool carries_row) const;
  [[nodiscard]] Lsn next_lsn() const { return context_.wal.inserted() + 1; }

  const StorageContext& context_;
  int number_;
  int row_width_;
  Random random_;
  std::int64_t rows_per_page_;
  std::int64_t loaded_rows_;
  std::int64_t loaded_pages_;
  std::int64_t key_count_;
  Fork& fork_;
  std::int64_t moved_to_new_pages_ = 0;
  std::int64_t moved_to_old_pages_ = 0;
};

}  // namespace pgwhatif::sim
