#include "maintenance/rewrite.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

NewRelation relation_like(Job& job, const TableShape& shape) {
  const double row_bytes = shape.page.item_bytes + PageGeometry::kPointerBytes;
  return {job, static_cast<int>(shape.rows_per_page * row_bytes), shape.options.compression_ratio};
}

}  // namespace

Rewrite::Rewrite(const JobSetup& given, const RewriteOptions& options)
    : Job(given, options.table), options_(options) {
  pages_to_scan = static_cast<double>(table.heap().fork().pages()) +
                  (1 - options.bloat) * table.needed_pages() * table.indexes().size();
  if (toast() != nullptr) pages_to_scan += static_cast<double>(toast()->heap().fork().pages());
}

Task<> Rewrite::run(Session& self) {
  if (options_.method == RewriteMethod::vacuum_full) lock_table(TableLock::Blocks::everything);
  rows_ = static_cast<double>(table.heap().statistics.live_rows);
  for (std::int64_t partition = 0; partition < table.shape().partitions.count(); ++partition) {
    context.transactions.begin(self);
    co_await rewrite_partition(self, partition);
    self.note_write(true);
    co_await context.transactions.commit(self);
    release_disk();  // The old files go.
  }
}

Task<> Rewrite::rewrite_partition(Session& self, std::int64_t partition) {
  enter_phase("copy");
  if (Table* values = toast();
      values != nullptr && partition < values->shape().partitions.count()) {
    NewRelation chunks = relation_like(*this, values->shape());
    co_await copy(self, *values, partition, chunks, true);
  }
  NewRelation heap = relation_like(*this, table.shape());
  co_await copy(self, table, partition, heap, options_.method == RewriteMethod::pg_repack);
  ScanSource rows = heap.source();
  for (const IndexShape& index : table.shape().indexes) {
    IndexBuild build(*this, index, partition, 1 - options_.bloat);
    co_await build.build(self, rows);
    rows.visit = ScanSource().visit;  // The first reader has set the hint bits.
  }
}

Task<> Rewrite::copy(Session& self, Table& from, std::int64_t partition, NewRelation& to,
                     bool inserts) {
  SharedScan scan(*this,
                  source_of(*this, from, partition, options_.method == RewriteMethod::pg_repack));
  Scanner scanner(*this, scan);
  const Heap& heap = from.heap();
  const double rows_each = from.shape().rows_per_page / (1 - options_.bloat);
  const double rows_per_page =
      static_cast<double>(heap.statistics.live_rows) *
      static_cast<double>(from.shape().partitions.loaded_rows(partition)) /
      static_cast<double>(std::max<std::int64_t>(1, from.options().rows)) /
      static_cast<double>(std::max<std::int64_t>(1, scan.source.blocks.size()));
  for (double waiting = 0;;) {
    const bool more = co_await scanner.read_page(self);
    waiting += more ? rows_per_page : 0;
    for (; waiting >= (more ? rows_each : 1e-3); waiting -= rows_each) {
      self.charge(scaled(self.costs().rewrite_row, rows_each));
      if (inserts) {
        co_await to.insert_page(self, rows_each);
      } else {
        co_await to.write_page(self);
      }
    }
    if (!more) break;
  }
  if (!inserts) co_await to.sync(self);
}

}  // namespace pgwhatif::sim
