// VACUUM of a table: each of its partitions in turn, and then its TOAST.
#pragma once

#include <optional>

#include "maintenance/job.hpp"
#include "postgres/vacuum.hpp"

namespace pgwhatif::sim {

class VacuumCommand final : public Job {
 public:
  VacuumCommand(const JobSetup& given, VacuumOptions options);

  [[nodiscard]] double progress() const override;
  void report(Result& result) const override;

 private:
  Task<> run(Session& self) override;
  Task<> vacuum_partitions(Session& self, Table& relation, ReportedWork* reported);

  VacuumOptions options_;
  ReportedWork reported_;
  std::optional<Vacuum> vacuum_;
  double pages_at_hand_ = 0;  // Of that one.
  VacuumResult done_;
};

}  // namespace pgwhatif::sim
