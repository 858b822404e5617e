// What statements do beside finding rows: index changes, TOAST, temporary files and WAL.
#include <algorithm>
#include <cmath>

#include "access/operation.hpp"
#include "importers/draft.hpp"
#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

using enum OperationKind;

void for_steps(Statements& statements, const auto& visit) {
  for (Statement& statement : statements) std::ranges::for_each(statement.steps, visit);
}

/// An update that stays on its page and is not HOT has changed an indexed column.
double share_changing_an_index(const TableCounts& table, double assigning) {
  if (!table.updated_to_new_page) {
    const double most = 1 - table.updated_hot / table.updated;
    return most > 0.99 && table.indexes.size() > 1 ? 1 : std::min(assigning, most);
  }
  const double stayed = table.updated - *table.updated_to_new_page;
  return stayed < 0.05 * table.updated ? assigning : 1 - table.updated_hot / stayed;
}

/// The likeliest to change with no assignment to its key is one with a predicate.
std::string index_changed_unseen(const TableOptions& table) {
  const auto partial = std::ranges::find_if(
      table.indexes, [](const IndexOptions& index) { return index.row_share < 1; });
  return (partial == table.indexes.end() ? table.indexes.back() : *partial).name;
}

}  // namespace

void fit_index_changes(Statements& statements, const ObservedTable& table) {
  const auto updates = [&](bool assigning) {
    return total(statements, table, [&](const Step& step) {
      const Operation& operation = step.operation;
      return sim::updates_rows(operation.kind) && operation.changes_index.empty() != assigning
                 ? step.rows() * (1 - operation.new_share)
                 : 0;
    });
  };
  const double assigning = updates(true);
  const double others = updates(false);
  if (table.counts.updated == 0 || assigning + others == 0) return;
  const double changing = (assigning + others) *
                          share_changing_an_index(table.counts, assigning / (assigning + others));
  for_steps(statements, [&](Step& step) {
    Operation& operation = step.operation;
    if (step.table != &table || !sim::updates_rows(operation.kind)) return;
    // An assignment may write the old value back.
    const bool assigns = !operation.changes_index.empty();
    const double share = assigns ? changing / assigning : (changing - assigning) / others;
    if (share < (assigns ? 0.02 : 0.1)) {
      operation.changes_index.clear();
      return;
    }
    if (!assigns) operation.changes_index = index_changed_unseen(table.options);
    if (share < 0.9) operation.changes_share = significant(share, 2);
  });
}

void fit_toast(Statements& statements, ObservedTable& table) {
  constexpr double kChunkBytes = 2000;
  const TableCounts& counts = table.counts;
  const auto reads_values = [](const Step& step) {
    return sim::reads_by_index(step.operation.kind) && step.operation.fetch != RowFetch::index_only;
  };
  const double read = total(statements, table,
                            [&](const Step& step) { return reads_values(step) ? step.rows() : 0; });
  const double written = counts.inserted + counts.deleted;
  // Each value takes a descent of the TOAST table's index.
  const double depth =
      counts.toast_index.pages > 0 ? IndexCounts{.blocks = counts.toast_index}.depth() : 3;
  const double values = counts.toast_index.used() / depth;
  const bool used = values >= 20 && read + written > 0;
  const double bytes = counts.toast.pages * kPageBytes;
  if (!used && (bytes < 1e6 || counts.rows < 1)) return;
  double share = used ? values / (read + written) : 0;
  double width = 2 * kChunkBytes * (used ? std::max(2 * counts.toast.used() / values - 1, 1.0) : 1);
  // A size that needs more values than were used shows that some statements leave them alone.
  const bool read_too =
      share * (read + written) >= 0.5 * std::min(bytes / width / counts.rows, 1.0) * read;
  if (bytes > 0) share = bytes / width / std::max(counts.rows, 1.0);
  if (bytes > 0 && share > 1) width *= share;
  table.options.toast = {.share = significant(std::clamp(share, 1e-9, 1.0), 3),
                         .width{std::llround(std::min(significant(width, 3), 1e9))}};
  for_steps(statements, [&](Step& step) {
    if (step.table == &table && used && read_too && reads_values(step)) step.operation.toast = true;
  });
}

void fit_spills(Statements& statements, double files, double bytes, double work_mem) {
  constexpr double kRowBytes = 100;
  constexpr double kTapeHeaderBytes = 10;
  if (files < 1 || bytes <= 0) return;
  const auto spill = [&](Statement& statement, double total_bytes) {
    // A sort that fits in work_mem would write nothing.
    const double each = std::max(bytes / files, work_mem);
    Step step{.operation = {.kind = sort, .width{std::llround(kRowBytes)}}};
    step.set_rows(significant(std::ceil(each / (kRowBytes + kTapeHeaderBytes)), 3));
    statement.add(step, total_bytes / each);
  };
  bool counted = false;
  for (Statement& statement : statements) {
    if (statement.temporary_blocks <= 0) continue;
    spill(statement, statement.temporary_blocks * statement.calls * kPageBytes);
    counted = true;
  }
  const auto longest = std::ranges::max_element(statements, {}, [](const Statement& statement) {
    const Step& step = statement.steps[0];
    const bool whole = step.operation.kind == sequential_scan && step.rows() == 1;
    return whole ? step.table->counts.rows : step.rows();
  });
  if (!counted && longest != statements.end()) spill(*longest, bytes);
}

void fit_changed_bytes(Statements& statements, const ObservedTables& tables, const WalCounts& wal,
                       double transactions) {
  // Typical records, less the row that some of them carry.
  constexpr double kRecordBytes = 56;
  constexpr double kUpdateBytes = 69;
  constexpr double kCommitBytes = 34;
  constexpr double kImageBytes = 7000;
  if (wal.images * kImageBytes > 0.3 * wal.bytes) return;
  double in_place = 0;
  double changes = 0;
  double spare = wal.bytes - (wal.images * kImageBytes) - (wal.records * kRecordBytes);
  for (const ObservedTable& table : tables) {
    if (table.options.unlogged) continue;
    const TableCounts& counts = table.counts;
    const double moved = counts.updated_to_new_page.value_or(counts.updated - counts.updated_hot);
    const ToastOptions& toast = table.options.toast;
    spare -= (counts.inserted + moved) * static_cast<double>(table.options.row_width.count) +
             counts.inserted * toast.share * static_cast<double>(toast.width.count) +
             counts.updated * (kUpdateBytes - kRecordBytes);
    for (const IndexOptions& index : table.options.indexes) {
      spare -= (counts.inserted + counts.updated - counts.updated_hot) *
               static_cast<double>(index.key_width.count);
    }
    in_place += counts.updated - moved;
    changes += counts.inserted + counts.updated + counts.deleted;
  }
  spare += std::min(changes, transactions) * (kRecordBytes - kCommitBytes);
  if (in_place < 20 || spare < 0.15 * wal.bytes) return;
  for_steps(statements, [&](Step& step) {
    if (!sim::updates_rows(step.operation.kind)) return;
    step.operation.changed_bytes = {std::min<std::int64_t>(
        std::llround(std::min(spare / in_place, kPageBytes)), step.table->options.row_width.count)};
  });
}

}  // namespace pgwhatif::importers::snapshot
