#include "maintenance/new_relation.hpp"

#include "access/wal_sizes.hpp"

namespace pgwhatif::sim {
namespace {

/// Each begins a file of its own.
std::int64_t free_block(const File& file) {
  return file.pages == kMaxBlocks ? 0 : divide_up(file.pages, kSegmentPages) * kSegmentPages;
}

}  // namespace

ScanSource source_of(const Job& job, Table& table, std::int64_t partition, bool prunes) {
  Heap& heap = table.heap();
  return {&heap.fork(),
          {heap.first_block(partition), heap.first_block(partition + 1)},
          [&heap, &log = job.context.log, prunes](Backend& self, Buffer& page) {
            if (prunes) return heap.visit(self, page);
            log.set_hints(self, page);
          }};
}

NewRelation::NewRelation(Job& job, int page_bytes, double compression_ratio)
    : job_(job),
      context_(job.context),
      fork_(job.host.new_relations()),
      page_bytes_(page_bytes),
      compression_ratio_(compression_ratio),
      logged_(!job.table.options().unlogged && context_.options.wal_level != WalLevel::minimal),
      blocks_{free_block(context_.cache.file(fork_.file)), blocks_.first},
      first_redo_(context_.wal.redo()),
      last_redo_(first_redo_),
      unimaged_to_(blocks_.first) {}

PageId NewRelation::add_page() {
  job_.take_disk(1);
  context_.cache.file(fork_.file).pages = blocks_.end + 1;
  return fork_.page(blocks_.end++);
}

Task<> NewRelation::write_page(Backend& self) {
  const PageId page = add_page();
  if (logged_) context_.log.log_image(self, page, page_bytes_, compression_ratio_);
  co_await context_.wal.make_room(self);
  co_await self.compute_if_due();
  self.charge(self.costs().page_write);
  const auto waiting = self.waiting_for(WaitEvent::data_extend);
  co_await context_.cache.write(self, page);
}

Task<> NewRelation::insert_page(Backend& self, double rows) {
  inserted_ = true;
  if (std::exchange(last_redo_, context_.wal.redo()) != context_.wal.redo())
    unimaged_to_ = blocks_.end;
  const PageId page = add_page();
  {
    // The file is extended with zeros first.
    const auto waiting = self.waiting_for(WaitEvent::data_extend);
    self.charge(self.costs().page_write);
    co_await context_.cache.write(self, page);
  }
  Buffer* buffer = co_await context_.pool.overwrite(self, page);
  context_.pool.initialise(*buffer);
  self.charge(scaled(self.costs().bulk_row, rows));
  constexpr int kUnloggedRowBytes = PageGeometry::kRowHeaderBytes + PageGeometry::kPointerBytes;
  const auto bytes =
      static_cast<int>(page_bytes_ + rows * (wal_size::kInsert + 4 - kUnloggedRowBytes));
  if (job_.table.options().unlogged) {
    buffer->lsn = 0;
    BufferPool::mark_dirty(self, *buffer);
  } else {
    context_.log.log(self, bytes, *buffer);
  }
  buffer->unpin();
  co_await context_.wal.make_room(self);
  co_await self.compute_if_due();
}

// From version 17 the checkpointer does it, unless a checkpoint has begun meanwhile.
Task<> NewRelation::sync(Backend& self) {
  const PostgresOptions& options = context_.options;
  if (!options.fsync || job_.table.options().unlogged ||
      (options.version >= 17 && logged_ && context_.wal.redo() == first_redo_))
    co_return;
  co_await self.compute();
  const auto waiting = self.waiting_for(WaitEvent::data_sync);
  const std::vector<Writeback::InodeId> files = context_.cache.writeback().unsynced(fork_.file);
  for (const Writeback::InodeId file : files) co_await context_.cache.writeback().fsync(self, file);
}

ScanSource NewRelation::source() const {
  ScanSource source{&fork_, blocks_};
  if (!inserted_) return source;
  source.visit = [this](Backend& self, Buffer& page) {
    if (job_.table.options().unlogged ||
        (last_redo_ == context_.wal.redo() && block_of(page.page) >= unimaged_to_))
      return BufferPool::mark_dirty(self, page);
    context_.log.dirty_by_hint(self, page);
  };
  return source;
}

}  // namespace pgwhatif::sim
