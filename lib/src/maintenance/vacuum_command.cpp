#include "maintenance/vacuum_command.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

void add_part(VacuumResult& sum, const VacuumResult& part) {
  using R = VacuumResult;
  for (double R::* figure :
       {&R::elapsed_s, &R::heap_scan_s, &R::index_s, &R::heap_vacuum_s, &R::truncate_s,
        &R::pages_scanned, &R::pages_frozen, &R::pages_truncated, &R::rows_removed,
        &R::rows_not_removable, &R::dead_items, &R::dead_item_pages})
    sum.*figure += part.*figure;
  sum.index_scans = std::max(sum.index_scans, part.index_scans);
  sum.failsafe |= part.failsafe;
}

}  // namespace

VacuumCommand::VacuumCommand(const JobSetup& given, VacuumOptions options)
    : Job(given, options.table),
      options_(std::move(options)),
      reported_(context, table, options_.finds, setup.random.fork("reported")),
      done_{.table = table.options().name} {
  reported_.load_caches();
  pages_to_scan = static_cast<double>(table.heap().fork().pages());
  if (toast() != nullptr) pages_to_scan += static_cast<double>(toast()->heap().fork().pages());
  // Autovacuum would give way to it.
  for (PartitionActivity& partition : table.heap().activity) partition.being_vacuumed = true;
}

Task<> VacuumCommand::run(Session& self) {
  co_await vacuum_partitions(self, table, &reported_);
  if (toast() != nullptr && options_.process_toast)
    co_await vacuum_partitions(self, *toast(), nullptr);
}

Task<> VacuumCommand::vacuum_partitions(Session& self, Table& relation, ReportedWork* reported) {
  const Heap& heap = relation.heap();
  const double age = age_at_start(options_, context.options, relation.options());
  VacuumSettings settings{.order = order_of(options_, context.options, relation.options()),
                          .crew = &crew,
                          .reported = reported};
  settings.xid_age = [this, age] {
    return age + setup.xids_per_s * setup.parts * to_seconds(session_.now() - start_);
  };
  for (; settings.partition < std::ssize(heap.activity); ++settings.partition) {
    pages_at_hand_ = static_cast<double>(heap.first_block(settings.partition + 1) -
                                         heap.first_block(settings.partition));
    const Random random = setup.random.fork(relation.options().name, settings.partition);
    co_await vacuum_.emplace(context, self, relation, settings, random).run(self);
    add_part(done_, vacuum_->report(start_));
    vacuum_.reset();
    pages_scanned += pages_at_hand_;
  }
}

double VacuumCommand::progress() const {
  return Job::progress() + (vacuum_ ? vacuum_->progress() * pages_at_hand_ / pages_to_scan : 0);
}

void VacuumCommand::report(Result& result) const {
  VacuumResult& vacuum = result.vacuum.emplace(done_);
  if (vacuum_) add_part(vacuum, vacuum_->report(start_));
  add_usage(vacuum, session_.times(), usage());
  vacuum.finished = finished();
  vacuum.workers = crew.most_workers();
}

}  // namespace pgwhatif::sim
