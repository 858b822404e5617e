// UPDATE or DELETE of one range of keys after another, each in a transaction of its own. Left out:
// rows that grow, triggers, and foreign keys that refer to deleted rows.
#pragma once

#include "access/mix.hpp"
#include "maintenance/job.hpp"
#include "workload/executor.hpp"
#include "workload/walk.hpp"

namespace pgwhatif::sim {

class Backfill final : public Job {
 public:
  Backfill(const JobSetup& given, const BackfillOptions& options);

  [[nodiscard]] double progress() const override;
  void report(Result& result) const override { result.backfill = summary(); }

 private:
  Task<> run(Session& self) override;
  Task<> change_rows(Session& self, std::int64_t first, std::int64_t end);
  [[nodiscard]] std::int64_t size_in_pages() const;

  BackfillOptions options_;
  std::int64_t end_key_;
  std::int64_t followed_to_ = 0;
  Node node_;
  Random random_;
  Executor executor_;
  Walk<Executor> walk_;
};

}  // namespace pgwhatif::sim
