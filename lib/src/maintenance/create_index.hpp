// CREATE INDEX and REINDEX, a partition at a time. Left out: the waits of CONCURRENTLY for older
// transactions, and the entries that the clients add to the new index meanwhile.
#pragma once

#include "maintenance/index_build.hpp"

namespace pgwhatif::sim {

class CreateIndex final : public Job {
 public:
  CreateIndex(const JobSetup& given, const CreateIndexOptions& options)
      : Job(given, options.table), options_(options), index_(shape_for(table.shape(), options)) {
    pages_to_scan =
        static_cast<double>(table.heap().fork().pages()) * (options.concurrently ? 2 : 1);
  }

  void report(Result& result) const override { result.create_index = summary(); }

 private:
  static IndexShape shape_for(const TableShape& table, const CreateIndexOptions& options) {
    if (!options.reindex.empty()) return table.indexes[table.index_named(options.reindex)];
    const IndexOptions index{.key_width = options.key_width,
                             .order = options.order,
                             .rows_per_value = options.rows_per_value,
                             .deduplicated = options.rows_per_value > 1,
                             .row_share = options.row_share};
    return {index, table.partitions, table.rows_per_page, table.indexes.size()};
  }

  Task<> run(Session& self) override {
    // The planner locks every index of a table, so REINDEX stops its readers too.
    if (!options_.concurrently)
      lock_table(options_.reindex.empty() ? TableLock::Blocks::writes
                                          : TableLock::Blocks::everything);
    context.transactions.begin(self);
    for (std::int64_t partition = 0; partition < table.shape().partitions.count(); ++partition) {
      IndexBuild build(*this, index_, partition);
      const ScanSource rows = source_of(*this, table, partition, options_.concurrently);
      co_await build.build(self, rows);
      if (options_.concurrently) co_await build.validate(self, rows);
      rows_ += build.rows();
    }
    self.note_write(true);
    co_await context.transactions.commit(self);
  }

  CreateIndexOptions options_;
  IndexShape index_;
};

}  // namespace pgwhatif::sim
