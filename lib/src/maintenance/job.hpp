// One long command on one table, which a run times from its start to its end.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "pgwhatif/result.hpp"
#include "postgres/crew.hpp"
#include "postgres/host.hpp"

namespace pgwhatif::sim {

struct JobSetup {
  Host& host;
  Random random;
  /// The tables are this many times smaller than those whose job it stands for.
  int parts = 1;
  /// From the scenario, or else from its load.
  double xids_per_s = 0;
};

class Job {
 public:
  Job(const JobSetup& given, const std::string& table_name);
  Job(const Job&) = delete;
  virtual ~Job() = default;

  /// The engine pauses when it has finished.
  void start();
  [[nodiscard]] bool finished() const { return finished_; }
  [[nodiscard]] virtual double progress() const;
  /// Of its own process and its workers, without the waits of one for another.
  [[nodiscard]] Thread::Times times() const;
  [[nodiscard]] Usage usage() const;
  virtual void report(Result& result) const = 0;

  // For the steps that jobs share.
  void enter_phase(const std::string& name);
  /// Files have grown by so many pages, or shrunk.
  void take_disk(std::int64_t pages);

  const JobSetup setup;
  Host& host;
  const StorageContext& context;
  Table& table;
  Crew crew;
  double pages_to_scan = 1;
  double pages_scanned = 0;

 protected:
  virtual Task<> run(Session& self) = 0;
  void lock_table(TableLock::Blocks blocks);
  void release_disk() { extra_pages_ = 0; }
  [[nodiscard]] JobResult summary() const;
  /// Null if it has none.
  [[nodiscard]] Table* toast() const;

  Session session_;
  Time start_{};
  double rows_ = 0;

 private:
  Task<> run_to_the_end(Session& self);

  JobResult result_;
  std::string phase_;
  Time phase_start_{};
  std::int64_t extra_pages_ = 0;
  bool finished_ = false;
};

/// The one that the scenario's `measure` names.
std::unique_ptr<Job> make_job(const Scenario& scenario, const JobSetup& setup);

}  // namespace pgwhatif::sim
