#include "scenario/job_checks.hpp"

#include <fmt/core.h>

#include "access/table_shape.hpp"
#include "core/text.hpp"
#include "scenario/dataset_checks.hpp"
#include "scenario/tree.hpp"

namespace pgwhatif {
namespace {

using schema::require;

void check_vacuum(const VacuumOptions& vacuum, const TableOptions& table) {
  const VacuumWork& work = vacuum.finds;
  const sim::TableShape shape(table);
  const auto at_most = [](std::int64_t count, const char* name, std::int64_t most,
                          const std::string& what) {
    require(count <= most, fmt::format("vacuum.finds.{}", name),
            fmt::format("{} is more than {}, which is {}", count, what, most));
  };
  const std::string size = "the pages of " + quote(table.name);
  at_most(work.scanned_pages, "scanned_pages", shape.heap_pages(), size);
  at_most(work.changed_pages, "changed_pages", shape.heap_pages(), size);
  at_most(work.dead_item_pages, "dead_item_pages", shape.heap_pages(), size);
  at_most(work.empty_pages, "empty_pages", shape.heap_pages(), size);
  at_most(work.frozen_pages, "frozen_pages", work.changed_pages, "changed_pages");
  at_most(work.dead_item_pages, "dead_item_pages", work.dead_items, "dead_items");
  at_most(work.dead_items, "dead_items", work.dead_item_pages * shape.page.max_pointers,
          "dead_item_pages can hold");
  at_most(work.dead_rows, "dead_rows", work.changed_pages * shape.page.max_pointers,
          "changed_pages can hold");
  at_most(work.unremovable_rows, "unremovable_rows", table.rows, "the table's rows");
  require(vacuum.started_by == VacuumStarter::user || vacuum.parallel.value_or(0) == 0,
          "vacuum.parallel",
          "autovacuum has no parallel workers; set vacuum.started_by = \"user\"");
}

void check_backfill(const BackfillOptions& backfill, const TableOptions& table) {
  require(!table.indexes.empty(), "backfill.table",
          quote(table.name) + " has no index by which to find a batch");
  require(find_index(table, backfill.index, "backfill.index").method == IndexMethod::btree,
          "backfill.index", "a batch needs a B-tree");
  require(backfill.rows <= table.rows, "backfill.rows",
          fmt::format("{} has only {} rows", quote(table.name), table.rows));
  if (backfill.changes_index.empty()) return;
  find_index(table, backfill.changes_index, "backfill.changes_index");
  require(backfill.statement == DeadRowCause::update, "backfill.changes_index",
          "goes with statement = \"update\"");
}

}  // namespace

void check_jobs(const Scenario& resolved) {
  const auto table_of = [&](const auto& job, const char* key) -> const TableOptions& {
    return find_table(resolved.dataset.tables, job.table, key);
  };
  const TableOptions& vacuumed = table_of(resolved.vacuum, "vacuum.table");
  const TableOptions& indexed = table_of(resolved.create_index, "create_index.table");
  const TableOptions& filled = table_of(resolved.backfill, "backfill.table");
  table_of(resolved.rewrite, "rewrite.table");
  if (resolved.measure == Measure::vacuum) check_vacuum(resolved.vacuum, vacuumed);
  if (resolved.measure == Measure::backfill) check_backfill(resolved.backfill, filled);
  if (const std::string& name = resolved.create_index.reindex; !name.empty())
    find_index(indexed, name, "create_index.reindex");
}

}  // namespace pgwhatif
