#include "postgres/read_stream.hpp"

#include <algorithm>

#include "access/server_rules.hpp"

namespace pgwhatif::sim {

std::optional<BufferRing> ring_for_scan(const StorageContext& context, std::int64_t pages) {
  if (!context.pool.is_large(pages)) return {};
  const PostgresOptions& options = context.options;
  const std::int64_t in_flight = options.io_combine_limit.count * options.effective_io_concurrency;
  return context.pool.make_ring({kibibytes(256).count + (options.version >= 18 ? in_flight : 0)},
                                true);
}

ReadStream::ReadStream(const StorageContext& context, Purpose purpose, BufferRing* ring,
                       Source source, std::int64_t pins_held)
    : context_(context),
      ring_(ring),
      source_(std::move(source)),
      method_(context.options.version >= 18 && purpose != Purpose::one_by_one
                  ? context.options.io_method
                  : IoMethod::sync),
      advises_(purpose != Purpose::scan) {
  const PostgresOptions& options = context.options;
  const bool scan = purpose == Purpose::scan;
  const int concurrency = purpose == Purpose::maintenance ? options.maintenance_io_concurrency
                                                          : options.effective_io_concurrency;
  if (options.version >= (scan ? 17 : 18) && purpose != Purpose::one_by_one) {
    combine_limit_ = std::max<int>(1, options.io_combine_limit.count / kPageSize);
    max_reads_ = std::max(1, concurrency);
    std::int64_t pins = pins_per_process(options, context.pool.size()) - pins_held;
    if (ring != nullptr) pins = std::min(pins, std::ssize(ring->slots) / (scan ? 1 : 2));
    max_distance_ =
        std::clamp<std::int64_t>(pins, 1, std::int64_t{concurrency + 1} * combine_limit_);
  } else if (purpose == Purpose::bitmap) {
    max_reads_ = max_distance_ = concurrency + 1;
  }
  advises_ = advises_ && concurrency > 0 && max_distance_ > 1;
  queue_.set_capacity(max_distance_);
}

Task<> ReadStream::start_pending(Backend& backend) {
  const IoRequest request = std::exchange(pending_, {});
  if (request.pages == 0) co_return;
  const auto first = std::find_if(queue_.rbegin(), queue_.rend(), [&](const Entry& entry) {
    return entry.buffer->page == request.first;
  });
  first->read_pages = request.pages;
  ++reads_;
  if (method_ == IoMethod::worker) {
    co_await backend.compute();
    context_.io_workers.submit(request);
    co_return;
  }
  // Advice stops once the reader has reached a sequential run, where readahead does better.
  if (request.first != sequential_end_) advise_until_ = request.first;
  sequential_end_ = request.first + request.pages;
  if (method_ == IoMethod::io_uring || (advises_ && advise_until_ != 0)) {
    const auto waiting = backend.waiting_for(WaitEvent::data_prefetch);
    co_await context_.cache.advise(backend, request.first, request.pages);
  }
}

Task<> ReadStream::look_ahead(Backend& backend) {
  while (!exhausted_ && reads_ < max_reads_ && std::ssize(queue_) < distance_) {
    std::optional<PageRequest> request = source_();
    exhausted_ = !request;
    if (exhausted_) break;
    request->ring = ring_;
    const BufferPool::Claim claim = co_await context_.pool.claim(backend, *request);
    queue_.push_back({claim.buffer});
    if (pending_.pages > 0 &&
        (!claim.must_read || request->page != pending_.first + pending_.pages)) {
      co_await start_pending(backend);
    }
    if (!claim.must_read) {
      distance_ = std::max(1, distance_ - 1);
      continue;
    }
    if (pending_.pages == 0) pending_ = {.first = request->page, .cause = backend.read_cause};
    if (++pending_.pages == combine_limit_) co_await start_pending(backend);
  }
}

Task<Buffer*> ReadStream::next(Backend& backend) {
  co_await look_ahead(backend);
  if (queue_.empty()) co_return nullptr;
  // A read that is left pending must not keep this process, or one that it waits for, waiting.
  const bool front_is_foreign = queue_.front().buffer->reading && queue_.front().read_pages == 0;
  if (exhausted_ || front_is_foreign) co_await start_pending(backend);
  const Entry entry = queue_.front();
  queue_.pop_front();
  Buffer& buffer = *entry.buffer;
  if (entry.read_pages > 0) {
    --reads_;
    distance_ = std::min(distance_ * 2, max_distance_);
    if (buffer.page == advise_until_) advise_until_ = 0;
    if (method_ != IoMethod::worker) {
      const IoRequest request{.first = buffer.page, .pages = entry.read_pages};
      co_await fill_buffers(backend, context_.cache, context_.pool, request);
    }
  }
  if (buffer.reading)
    co_await context_.pool.wait_for_io(backend, buffer, WaitEvent::aio_completion);
  co_return &buffer;
}

Task<> ReadStream::abandon(Backend& backend) {
  exhausted_ = true;
  while (!queue_.empty()) {
    Buffer* buffer = co_await next(backend);
    buffer->unpin();
  }
}

}  // namespace pgwhatif::sim
