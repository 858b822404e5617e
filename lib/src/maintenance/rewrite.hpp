// A table copied into new files, a partition at a time, and then its indexes built anew: by VACUUM
// FULL, or by the INSERT and CREATE INDEX that pg_repack sends. Left out: an order for the rows,
// and pg_repack's log of the changes that clients make meanwhile.
#pragma once

#include "maintenance/index_build.hpp"

namespace pgwhatif::sim {

class Rewrite final : public Job {
 public:
  Rewrite(const JobSetup& given, const RewriteOptions& options);

  void report(Result& result) const override { result.rewrite = summary(); }

 private:
  Task<> run(Session& self) override;
  Task<> rewrite_partition(Session& self, std::int64_t partition);
  Task<> copy(Session& self, Table& from, std::int64_t partition, NewRelation& to, bool inserts);

  RewriteOptions options_;
};

}  // namespace pgwhatif::sim
