#include "workload/executor.hpp"

namespace pgwhatif::sim {

Executor::Stream::Stream(const StorageContext& context, Session& session, const Heap& heap,
                         const HeapRuns& runs, HeapRead how)
    : session_(session),
      ring_(how == HeapRead::sequential ? ring_for_scan(context, heap.pages_per_partition())
                                        : std::nullopt),
      pages_(context,
             how == HeapRead::bitmap ? ReadStream::Purpose::bitmap : ReadStream::Purpose::scan,
             ring_ ? &*ring_ : nullptr,
             [&fork = heap.fork(), blocks = runs.blocks()]() mutable -> std::optional<PageRequest> {
               if (blocks.done()) return std::nullopt;
               return PageRequest{fork.page(blocks.next())};
             }) {}

std::optional<BufferRing> Executor::ring_for(const Insert& insert) const {
  if (!insert.copies) return std::nullopt;
  return context_.pool.make_ring(mebibytes(16), false);  // BAS_BULKWRITE
}

Task<> Executor::catch_up() {
  co_await context_.wal.make_room(session_);
  co_await session_.compute_if_due();
}

}  // namespace pgwhatif::sim
