// A heap with its indexes, and the executor's ways of reaching and changing rows. A key always
// finds a row, also after deletes. Left out: index-only and bitmap scans, joins and sorts.
#pragma once

#include <cstdint>
#include <deque>

#include "pgwhatif/options/dataset.hpp"
#include "postgres/btree.hpp"
#include "postgres/heap.hpp"

namespace pgwhatif::sim {

enum class RowChange : std::uint8_t { none, update, upsert, remove };

/// How a statement reaches its rows, and what it does to them. Indexes go by position.
struct RowAccess {
  static constexpr int kNoIndex = -1;
  RowChange change = RowChange::none;
  int index = 0;
  int changed_index = kNoIndex;
};

class Table {
 public:
  Table(const StorageContext& context, int number, const TableOptions& options, bool frozen,
        const Random& random);

  [[nodiscard]] const TableOptions& options() const { return options_; }
  [[nodiscard]] bool loaded_frozen() const { return loaded_frozen_; }
  Heap& heap() { return heap_; }
  [[nodiscard]] const Heap& heap() const { return heap_; }
  std::deque<BTree>& indexes() { return indexes_; }
  [[nodiscard]] std::int64_t index_pages() const;
  /// The heap pages that the live rows would fill.
  [[nodiscard]] std::int64_t needed_pages() const {
    return divide_up(heap_.statistics.live_rows, heap_.rows_per_page());
  }

  /// Starts loading the simulator's own tables for a row that will soon be reached.
  void prefetch(const RowAccess& access, std::int64_t key);
  /// The second step of that, once the first has had time.
  void prefetch_buffers(const Session& session, const RowAccess& access, std::int64_t key);

  /// Reaches `rows` neighbours in an index, from `key` on. False if a deadlock ended it.
  Task<bool> access(Session& session, RowAccess access, std::int64_t key, std::int64_t rows);
  Task<> insert(Session& session);
  Task<> scan(Session& session);

  bool being_vacuumed = false;
  std::int64_t frozen_at_commit = 0;  ///< The server's commit count at the last aggressive vacuum.

 private:
  Task<bool> change_row(Session& session, const RowAccess& access, Buffer& page, std::int64_t key);

  const StorageContext& context_;
  int number_;
  TableOptions options_;
  bool loaded_frozen_;
  Heap heap_;
  std::deque<BTree> indexes_;
};

}  // namespace pgwhatif::sim
