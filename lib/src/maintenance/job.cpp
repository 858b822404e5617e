#include "maintenance/job.hpp"

#include <algorithm>

#include "maintenance/backfill.hpp"
#include "maintenance/create_index.hpp"
#include "maintenance/rewrite.hpp"
#include "maintenance/vacuum_command.hpp"

namespace pgwhatif::sim {

Job::Job(const JobSetup& given, const std::string& table_name)
    : setup(given),
      host(given.host),
      context(host.context()),
      table(host.table(table_name)),
      session_(host.machine().cpu()),
      result_{.table = table.options().name} {
  session_.read_cause = IoCause::maintenance_read;
}

void Job::start() {
  start_ = session_.now();
  session_.reset_statistics();
  session_.start([this] { return run_to_the_end(session_); });
}

Task<> Job::run_to_the_end(Session& self) {
  co_await run(self);
  co_await self.compute();
  enter_phase("");
  host.table_lock().release();
  finished_ = true;
  self.engine().pause();
}

double Job::progress() const { return std::min(1.0, pages_scanned / pages_to_scan); }

Thread::Times Job::times() const {
  Thread::Times sum = crew.times();
  add_times(sum, session_.times());
  sum[static_cast<int>(WaitEvent::parallel_finish)] = {};
  return sum;
}

Usage Job::usage() const { return crew.usage() += session_.usage; }

void Job::enter_phase(const std::string& name) {
  if (!phase_.empty()) result_.phases_s[phase_] += to_seconds(session_.now() - phase_start_);
  phase_ = name;
  phase_start_ = session_.now();
}

void Job::take_disk(std::int64_t pages) {
  extra_pages_ += pages;
  result_.peak_extra_bytes = std::max<double>(result_.peak_extra_bytes, extra_pages_ * kPageSize);
}

void Job::lock_table(TableLock::Blocks blocks) {
  host.table_lock().take(table_named(host.shapes(), table.options().name), blocks);
  result_.blocks = blocks == TableLock::Blocks::writes ? "writes" : "reads and writes";
}

Table* Job::toast() const {
  return table.shape().toast == TableShape::kNone ? nullptr : &host.tables()[table.shape().toast];
}

JobResult Job::summary() const {
  JobResult result = result_;
  if (!phase_.empty()) result.phases_s[phase_] += to_seconds(session_.now() - phase_start_);
  result.elapsed_s = to_seconds(session_.now() - start_);
  result.finished = finished_;
  result.rows = rows_;
  result.workers = crew.most_workers();
  result.wal_bytes = static_cast<double>(usage().wal_bytes);
  result.temp_bytes = static_cast<double>(usage().temp_pages * kPageSize);
  return result;
}

std::unique_ptr<Job> make_job(const Scenario& scenario, const JobSetup& setup) {
  if (scenario.measure == Measure::create_index)
    return std::make_unique<CreateIndex>(setup, scenario.create_index);
  if (scenario.measure == Measure::backfill)
    return std::make_unique<Backfill>(setup, scenario.backfill);
  if (scenario.measure == Measure::rewrite)
    return std::make_unique<Rewrite>(setup, scenario.rewrite);
  return std::make_unique<VacuumCommand>(setup, scenario.vacuum);
}

}  // namespace pgwhatif::sim
