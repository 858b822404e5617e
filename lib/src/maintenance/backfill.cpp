#include "maintenance/backfill.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

Node node_for(const BackfillOptions& options, const Table& table, const TableShapes& tables) {
  const Operation batch{.kind = options.statement == DeadRowCause::update ? OperationKind::update
                                                                          : OperationKind::delete_,
                        .table = table.options().name,
                        .index = options.index,
                        .adjacent = true,
                        .changes_index = options.changes_index,
                        .changed_bytes = options.changed_bytes};
  Node node = compile({{.operations = {batch}}}, tables).types[0].statements[0].nodes[0];
  std::get<IndexScan>(node.access).write.bulk = options.statement == DeadRowCause::delete_;
  return node;
}

}  // namespace

Backfill::Backfill(const JobSetup& given, const BackfillOptions& options)
    : Job(given, options.table),
      options_(options),
      end_key_(options.rows > 0 ? options.rows : table.options().rows),
      node_(node_for(options, table, host.shapes())),
      random_(setup.random),
      executor_(host, session_),
      walk_(host, executor_, random_) {
  host.connect(session_);
}

double Backfill::progress() const { return rows_ / static_cast<double>(end_key_ + 1); }

std::int64_t Backfill::size_in_pages() const {
  return table.heap().fork().pages() + table.index_pages();
}

Task<> Backfill::run(Session& self) {
  for (std::int64_t first = 0; first < end_key_;) {
    enter_phase("batches");
    const std::int64_t end = std::min(first + options_.batch_rows, end_key_);
    const std::int64_t pages = size_in_pages();
    self.charge(self.costs().statement + self.costs().plan_write);
    context.transactions.begin(self);
    co_await change_rows(self, first, end);
    if (std::exchange(self.deadlocked, false)) {
      context.transactions.abort(self);  // It goes on with the next.
    } else {
      co_await context.transactions.commit(self);
    }
    take_disk(size_in_pages() - pages);
    first = end;
    if (options_.pause == Duration{} || end == end_key_) continue;
    co_await self.compute();
    enter_phase("pauses");
    const auto waiting = self.waiting_for(WaitEvent::client);
    co_await self.sleep(options_.pause);
  }
}

/// Rows ahead are given exact places, or they would count as moved once their neighbours have.
Task<> Backfill::change_rows(Session& self, std::int64_t first, std::int64_t end) {
  constexpr std::int64_t kRowsAtOnce = 10'000;
  constexpr std::int64_t kRowsAhead = 50'000;
  for (; first < end && !self.deadlocked; first += kRowsAtOnce) {
    for (; followed_to_ < std::min(first + kRowsAhead, end_key_); ++followed_to_)
      table.heap().places().follow(followed_to_);
    const std::int64_t rows = std::min(kRowsAtOnce, end - first);
    std::get<IndexScan>(node_.access).search.rows = {rows};
    co_await walk_.run(node_, first);
    rows_ += static_cast<double>(rows);
  }
}

}  // namespace pgwhatif::sim
