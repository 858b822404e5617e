#include "workload/executor.hpp"

namespace pgwhatif::sim {
namespace {

/// GetAccessStrategy(BAS_BULKREAD), for a sequential scan of a large partition.
std::optional<BufferRing> ring_for_scan(const StorageContext& context, const Heap& heap,
                                        HeapRead how) {
  if (how != HeapRead::sequential || !context.pool.is_large(heap.pages_per_partition())) return {};
  const PostgresOptions& options = context.options;
  const std::int64_t in_flight = options.io_combine_limit.count * options.effective_io_concurrency;
  return context.pool.make_ring({kibibytes(256).count + (options.version >= 18 ? in_flight : 0)},
                                true);
}

}  // namespace

Executor::Stream::Stream(const StorageContext& context, Session& session, const Heap& heap,
                         const HeapRuns& runs, HeapRead how)
    : session_(session),
      ring_(ring_for_scan(context, heap, how)),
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
