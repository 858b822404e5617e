#include "postgres/page_log.hpp"

#include <algorithm>

#include "access/wal_sizes.hpp"

namespace pgwhatif::sim {

PageLog::PageLog(const PostgresOptions& options, const CpuCosts& costs, BufferPool& pool, Wal& wal)
    : options_(options),
      pool_(pool),
      wal_(wal),
      compression_(image_compression(options.wal_compression, costs)) {}

int PageLog::image_bytes(Backend& backend, const Buffer& buffer) {
  const Fork& fork = pool_.fork_of(buffer.page);
  const int bytes = fork.summary ? kPageSize - fork.layout.gap(buffer.state)
                                 : kPageSize - fork.layout.reserve_bytes;
  backend.charge(compression_.cost);
  return compression_.shrink(bytes, fork.compression_ratio);
}

void PageLog::log(Backend& backend, WalRecord record, Buffer& buffer, Buffer* second) {
  const std::array<Buffer*, 2> buffers{&buffer, second};
  const bool logged = pool_.fork_of(buffer.page).logged;
  int images = 0;
  for (std::size_t index = 0; index < 2 && buffers[index] != nullptr; ++index) {
    Buffer& changed = *buffers[index];
    const bool imaged = logged && needs_image(changed);
    record.pages[index] = {changed.page, imaged || changed.lsn == wal_.redo() + 1};
    if (imaged) {
      record.bytes += wal_size::kImageHeader + image_bytes(backend, changed);
      ++images;
    }
    changed.state.wear = std::max(changed.state.wear, Wear::changed);
    BufferPool::mark_dirty(backend, changed);
  }
  // Pruning tells by its LSN how recent a page's changes are, so an unlogged page gets one too.
  buffer.lsn = logged ? wal_.insert(backend, record, images) : wal_.inserted() + 1;
  if (second != nullptr) second->lsn = buffer.lsn;
}

void PageLog::log_image(Backend& backend, PageId page, int bytes, double lz4_ratio) {
  backend.charge(compression_.cost);
  wal_.insert(backend,
              {.bytes = wal_size::kNewPage + compression_.shrink(bytes, lz4_ratio),
               .pages = {{{page, true}}}},
              1);
}

void PageLog::set_hints(Backend& backend, Buffer& buffer) {
  if (buffer.state.wear != Wear::unhinted) return;
  buffer.state.wear = Wear::unsettled;
  dirty_by_hint(backend, buffer);
}

void PageLog::dirty_by_hint(Backend& backend, Buffer& buffer) {
  if (!buffer.dirty && logs_hints() && needs_image(buffer)) log(backend, wal_size::kHint, buffer);
  BufferPool::mark_dirty(backend, buffer);
}

}  // namespace pgwhatif::sim
