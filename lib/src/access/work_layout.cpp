#include "access/work_layout.hpp"

#include <algorithm>
#include <cmath>

#include "access/vacuum_rules.hpp"

namespace pgwhatif::sim {

double scanned_share(double density) {
  const double gap = kShortestSkip;
  return 1 - std::pow(1 - density, gap) * (1 + gap * density - density);
}

WorkLayout::WorkLayout(const VacuumWork& work, std::int64_t table_pages)
    : pruned_item_pages(std::min({work.dead_item_pages, work.changed_pages, work.dead_rows})) {
  // The two kinds must share pages if they do not fit side by side.
  const std::int64_t room = work.scanned_pages > 0 ? work.scanned_pages : table_pages;
  pages_with_work =
      std::max({work.dead_item_pages, work.changed_pages,
                std::min(room, work.dead_item_pages + work.changed_pages - pruned_item_pages)});
  pruned_item_pages = work.dead_item_pages + work.changed_pages - pages_with_work;
  if (work.scanned_pages == 0) return;
  const auto scanned = static_cast<double>(std::max(work.scanned_pages, pages_with_work));
  const double density = static_cast<double>(pages_with_work) / static_cast<double>(table_pages);
  // Fewer pages than chance would give mean a run that is full of work, and more an ordinary one.
  const bool full = scanned < scanned_share(density) * static_cast<double>(table_pages);
  const auto work_in = [&](std::int64_t run) {
    return full ? run : static_cast<std::int64_t>(std::ceil(density * static_cast<double>(run)));
  };
  const auto falls_short = [&](std::int64_t run) {
    const auto rest = static_cast<double>(table_pages - run);
    const double read =
        static_cast<double>(run) +
        rest * scanned_share(static_cast<double>(pages_with_work - work_in(run)) / rest);
    return full ? read > scanned : read < scanned;
  };
  std::int64_t longest = full ? pages_with_work : table_pages;
  while (run_pages < longest) {
    const std::int64_t middle = (run_pages + longest) / 2;
    if (falls_short(middle)) {
      run_pages = middle + 1;
    } else {
      longest = middle;
    }
  }
  work_in_run = std::min({work_in(run_pages), run_pages, pages_with_work});
}

VacuumWork work_within(const TableShape& table, VacuumWork work, int parts) {
  for (std::int64_t* pages : {&work.scanned_pages, &work.changed_pages, &work.frozen_pages,
                              &work.dead_item_pages, &work.empty_pages})
    *pages = std::min(divide_up(*pages, parts), table.heap_pages());
  const int most = table.page.max_pointers;
  work.frozen_pages = std::min(work.frozen_pages, work.changed_pages);
  work.dead_rows = std::min(work.dead_rows / parts, most * work.changed_pages);
  work.dead_items =
      std::clamp(work.dead_items / parts, work.dead_item_pages, most * work.dead_item_pages);
  work.changed_index_pages = divide_up(work.changed_index_pages, parts);
  work.unremovable_rows = std::min(work.unremovable_rows / parts, table.options.rows);
  return work;
}

double leaves_hit(double leaves, double entries) {
  return leaves > 0 ? -leaves * std::expm1(-entries / leaves) : 0;
}

}  // namespace pgwhatif::sim
