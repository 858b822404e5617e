// A table's heap: heap_insert, heap_multi_insert, heap_update, heap_delete and heap_lock_tuple,
// pruning on access, and the placing of rows by hio.c. Left out: the pages of the free space map,
// writes to the visibility map, and bulk extension. A row that moves leaves its partition.
#pragma once

#include <cstdint>
#include <vector>

#include "access/statement.hpp"
#include "postgres/row_places.hpp"
#include "postgres/session.hpp"
#include "postgres/storage_context.hpp"

namespace pgwhatif::sim {

/// What pg_stat_user_tables shows, over all partitions.
struct TableStatistics {
  std::int64_t live_rows = 0;
  std::int64_t rows_at_origin = 0;
  std::int64_t deletes_from_empty = 0;
  std::int64_t dead_rows = 0;
  std::int64_t updates = 0;
  std::int64_t hot_updates = 0;
  std::int64_t moves = 0;   ///< Updates whose new version went to another page,
  double moving_share = 0;  ///< and their share of the latest few hundred.
  /// With `dead_rows`, sums to the dead rows that were made and left for VACUUM.
  std::int64_t vacuumed_rows = 0;
  bool aged = false;  ///< Its last VACUUM found updates all over it, and left those pages unfrozen.
};

/// What autovacuum acts on, for each partition.
struct PartitionActivity {
  std::int64_t dead_rows = 0;
  std::int64_t inserts_since_vacuum = 0;
  std::int64_t changes_since_analyze = 0;
  std::int64_t frozen_at_commit =
      0;  ///< The server's commit count when its oldest unfrozen row was written.
  std::int64_t frozen_to = 0;  ///< Vacuums have frozen the loaded rows before this block.
  bool being_vacuumed = false;
};

class Heap {
 public:
  Heap(const StorageContext& context, int number, const TableShape& shape, Random random);

  [[nodiscard]] const TableShape& shape() const { return shape_; }
  [[nodiscard]] Fork& fork() const { return fork_; }
  [[nodiscard]] std::int64_t loaded_pages() const { return places_.loaded_pages(); }
  /// Keys run from zero to here, in the order of insertion.
  [[nodiscard]] std::int64_t key_count() const { return places_.key_count(); }
  [[nodiscard]] std::int64_t home_block(std::int64_t key) const { return places_.home_block(key); }
  [[nodiscard]] PageId page_of(std::int64_t key) const { return fork_.page(places_.block_of(key)); }
  [[nodiscard]] RowPlaces& places() { return places_; }
  [[nodiscard]] const RowPlaces& places() const { return places_; }
  /// Of a partition's blocks, or of all from there on.
  [[nodiscard]] std::int64_t first_block(std::int64_t partition) const {
    return partition > shape_.partitions.last()
               ? fork_.pages()
               : shape_.block_of(shape_.partitions.first_key(partition));
  }

  [[nodiscard]] std::int64_t pages_per_partition() const { return first_block(1); }

  /// What every reader of a pinned page does: pruning and hint bits.
  void visit(Backend& backend, Buffer& buffer) {
    if (buffer.state.wear >= Wear::unsettled) tidy(backend, buffer);
  }
  /// Removes the dead versions that no snapshot needs, without logging. Returns how many.
  int prune(Buffer& buffer);
  /// Counts dead rows that have come to a block, or gone from it.
  void count_dead(std::int64_t block, std::int64_t rows) {
    statistics.dead_rows += rows;
    activity_at(block).dead_rows += rows;
  }

  /// Adds up to `rows` to one page: one, unless it copies. Returns the keys that they got, which
  /// start at `key` if it restores.
  struct Added {
    std::int64_t first_key = 0;
    std::int64_t rows = 0;
  };
  Task<Added> insert(Session& session, const Insert& how, std::int64_t key, std::int64_t rows,
                     BufferRing* ring);
  /// Returns whether the update was HOT.
  Task<bool> update(Session& session, Buffer& buffer, std::int64_t key, const RowWrite& write,
                    bool may_be_hot);
  void remove(Session& session, Buffer& buffer, bool undone);
  void log_row_lock(Session& session, Buffer& buffer);

  /// Appends pages for rows that left their homes before the run, in the given states.
  void append_moved_rows(std::int64_t rows, const std::function<PageState(int)>& page_with);

  TableStatistics statistics;
  std::vector<PartitionActivity> activity;
  /// By index, the oldest key that no `oldest` statement has taken through it.
  std::vector<std::int64_t> queue_heads;

 private:
  PartitionActivity& activity_at(std::int64_t block) {
    return activity[activity.size() == 1
                        ? 0
                        : shape_.partitions.of(shape_.first_key_on(block + 1) - 1)];
  }
  void count_change(const Buffer& buffer);
  void tidy(Backend& backend, Buffer& buffer);
  int draw_width();
  [[nodiscard]] bool has_room(const PageState& page, int width) const;
  Task<bool> move_row(Session& session, Buffer& buffer, std::int64_t key, int width, bool undone);
  Task<Buffer*> find_room(Session& session, int width, BufferRing* ring);
  Task<Buffer*> search_for_room(Session& session, int width, BufferRing* ring, Buffer* full);
  [[nodiscard]] WalRecord row_record(int overhead, int carried, const Buffer& buffer) const;
  [[nodiscard]] Lsn next_lsn() const { return context_.wal.inserted() + 1; }

  const StorageContext& context_;
  int number_;
  const TableShape& shape_;
  int row_width_;
  double width_reach_;
  Random random_;
  Fork& fork_;
  RowPlaces places_;
};

}  // namespace pgwhatif::sim
