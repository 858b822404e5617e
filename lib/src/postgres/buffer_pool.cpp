#include "postgres/buffer_pool.hpp"

#include <algorithm>

#include "pgwhatif/errors.hpp"

namespace pgwhatif::sim {
namespace {

// Where PostgreSQL would fail with "no unpinned buffers available", the pool borrows from these.
constexpr std::int64_t kSpareBuffers = 1 << 20;

}  // namespace

BufferPool::BufferPool(Machine& machine, Wal& wal, std::int64_t buffers,
                       std::int64_t expected_pages)
    : machine_(machine),
      cache_(machine.cache()),
      wal_(wal),
      size_(buffers),
      buffers_(buffers + kSpareBuffers),
      mapping_(std::min(buffers, expected_pages)) {}

Fork& BufferPool::add_fork(Fork fork) {
  fork.file = cache_.create(
      {&machine_.data_device(), fork.summary ? fork.pages() : kMaxBlocks, kSegmentPages});
  if (!fork.logged) cache_.writeback().never_sync(fork.file);
  forks_by_file_.resize(fork.file + 1);
  return *(forks_by_file_.back() = &forks_.emplace_back(std::move(fork)));
}

BufferRing BufferPool::make_ring(Bytes size, bool spares_wal) const {
  const std::int64_t slots = std::max<std::int64_t>(1, std::min(size.count / kPageSize, size_ / 8));
  return {.slots = std::vector<Buffer*>(slots), .spares_wal = spares_wal};
}

void BufferPool::prefetch(PageId page) {
  mapping_.prefetch(spread(page));
  cache_.lists().prefetch_for_read(page);
  if (const auto& summary = fork_of(page).summary) summary->prefetch(block_of(page));
}

Buffer* BufferPool::sweep() {
  ++allocations_;
  if (used_ < size_) {
    if (used_ % 128 == 0) on_growth();
    return &buffers_[used_++];
  }
  for (std::int64_t pinned_in_a_row = 0; pinned_in_a_row < size_;) {
    buffers_.prefetch(hand_ + 64);
    // A buffer some way ahead will be a victim soon, and its page is needed in three tables.
    if (const Buffer& coming = buffers_[hand_ + 24]; coming.usage == 0 && coming.page != 0) {
      mapping_.prefetch(spread(coming.page));
      if (coming.dirty) cache_.lists().prefetch(coming.page);
      if (const auto& summary = fork_of(coming.page).summary)
        summary->prefetch(block_of(coming.page));
    }
    Buffer& buffer = buffers_[hand_];
    hand_ = hand_ + 1 == size_ ? 0 : hand_ + 1;
    ++swept_;
    if (buffer.pins > 0) {
      ++pinned_in_a_row;
    } else if (buffer.usage == 0) {
      return &buffer;
    } else {
      --buffer.usage;
      pinned_in_a_row = 0;
    }
  }
  if (size_ + 128 >= buffers_.size())
    throw InputError("postgres.shared_buffers: every buffer is pinned");
  ++used_;
  return &buffers_[size_++];
}

Buffer* BufferPool::choose_victim(BufferRing* ring) {
  if (ring == nullptr) return sweep();
  ring->current = (ring->current + 1) % ring->slots.size();
  Buffer*& slot = ring->slots[ring->current];
  if (slot == nullptr || slot->pins > 0 || slot->usage > 1 ||
      (ring->spares_wal && slot->dirty && awaits_wal(*slot))) {
    slot = sweep();
  }
  return slot;
}

Task<Buffer*> BufferPool::write_victim(Backend& backend, BufferRing* ring, Buffer* victim) {
  while (victim->dirty) {
    co_await write(backend, *victim);
    if (victim->dirty || victim->pins > 0) victim = choose_victim(ring);
  }
  co_return victim;
}

StoredPage BufferPool::take_state(const PageRequest& request) {
  std::optional<PageSummary>& summary = fork_of(request.page).summary;
  if (summary) return summary->take(block_of(request.page), request.expect, wal_.redo());
  return {};
}

void BufferPool::forget(const Buffer& buffer) {
  mapping_.erase(spread(buffer.page), &buffer - buffers_.data());
  if (std::optional<PageSummary>& summary = fork_of(buffer.page).summary)
    summary->put(block_of(buffer.page), {buffer.state, buffer.lsn}, wal_.redo());
}

void BufferPool::assign(Buffer& buffer, PageId page, const StoredPage& stored) {
  assert(buffer.pins == 0 && !buffer.reading && !buffer.writing && find(page) == nullptr);
  const std::int64_t index = &buffer - buffers_.data();
  if (buffer.page != 0) forget(buffer);
  mapping_.insert(spread(page), index);
  buffer = {};
  buffer.page = page;
  buffer.lsn = stored.lsn;
  buffer.state = stored.state;
  buffer.pins = 1;
  buffer.usage = 1;
}

Task<BufferPool::Claim> BufferPool::claim(Backend& backend, const PageRequest& request) {
  if (Buffer* buffer = find(request.page)) return Task<Claim>(share(backend, request, *buffer));
  Buffer* victim = choose_victim(request.ring);
  if (victim->dirty && !write_at_once(backend, *victim))
    return claim_after_write(backend, request, victim);
  return Task<Claim>(take_over(backend, request, *victim));
}

Task<BufferPool::Claim> BufferPool::claim_after_write(Backend& backend, PageRequest request,
                                                      Buffer* victim) {
  victim = co_await write_victim(backend, request.ring, victim);
  Buffer* buffer = find(request.page);  // Another backend may have read it in the meantime.
  if (buffer != nullptr) co_return share(backend, request, *buffer);
  co_return take_over(backend, request, *victim);
}

BufferPool::Claim BufferPool::share(Backend& backend, const PageRequest& request, Buffer& buffer) {
  pin(backend, buffer, request.ring);
  return {&buffer, false};
}

BufferPool::Claim BufferPool::take_over(Backend& backend, const PageRequest& request,
                                        Buffer& victim) {
  assign(victim, request.page, take_state(request));
  victim.reading = true;
  ++backend.usage.buffer_reads;
  BufferReads& reads = fork_of(request.page).buffer_reads;
  reads = reads + BufferReads{1, backend.number >= 0 ? 1 : 0};
  backend.charge(backend.costs().buffer_hit);
  return {&victim, true};
}

Task<Buffer*> BufferPool::read_missing(Backend& backend, PageRequest request) {
  const Claim claimed = co_await claim(backend, request);
  if (claimed.must_read) {
    const auto waiting = backend.waiting_for(WaitEvent::data_read);
    co_await cache_.read(backend, request.page, 1);
    backend.charge(backend.costs().page_read);
    finish_read(*claimed.buffer);
  } else {
    co_await wait_for_io(backend, *claimed.buffer, WaitEvent::buffer_io);
  }
  co_return claimed.buffer;
}

void BufferPool::finish_read(Buffer& buffer) {
  buffer.reading = false;
  io_waiters(buffer).wake_all();
}

Task<> BufferPool::wait_for_io(Backend& backend, Buffer& buffer, WaitEvent event) {
  if (buffer.reading) co_await backend.compute();
  const auto waiting = backend.waiting_for(event);
  while (buffer.reading) co_await io_waiters(buffer).wait(backend);
}

Task<Buffer*> BufferPool::overwrite(Backend& backend, PageId page) {
  const PageRequest request{page};
  const Claim claimed = co_await claim(backend, request);
  if (claimed.must_read) finish_read(*claimed.buffer);
  co_return claimed.buffer;
}

Task<Buffer*> BufferPool::extend(Backend& backend, Fork& fork, BufferRing* ring) {
  Buffer* buffer = co_await write_victim(backend, ring, choose_victim(ring));
  assign(*buffer, fork.page(fork.summary->extend()), {});
  initialise(*buffer);
  cache_.file(fork.file).pages = fork.pages();
  backend.charge(backend.costs().page_write);
  const auto waiting = backend.waiting_for(WaitEvent::data_extend);
  co_await cache_.write(backend, buffer->page);
  co_return buffer;
}

void BufferPool::append(Fork& fork, const PageState& state) {
  fork.summary->put(fork.summary->extend(), {state}, wal_.redo());
  cache_.file(fork.file).pages = fork.pages();
}

Buffer& BufferPool::install(PageId page) {
  Buffer& buffer = *sweep();
  if (buffer.dirty && cache_.lists().find(buffer.page) == nullptr) {
    cache_.lists().add(buffer.page, 0);
  }
  assign(buffer, page, take_state({page}));
  buffer.unpin();
  return buffer;
}

void BufferPool::empty() {
  while (used_ > 0) {
    Buffer& buffer = buffers_[--used_];
    if (buffer.dirty && cache_.lists().find(buffer.page) == nullptr)
      cache_.lists().add(buffer.page, 0);
    forget(buffer);
    buffer = {};
  }
  hand_ = 0;
  on_growth();
}

bool BufferPool::write_at_once(Backend& backend, Buffer& buffer) {
  if (awaits_wal(buffer) || backend.flush_after > 0 || !cache_.try_write(backend, buffer.page))
    return false;
  buffer.dirty = buffer.checkpoint_needed = false;
  backend.charge(backend.costs().page_write);
  return true;
}

Task<> BufferPool::write(Backend& backend, Buffer& buffer) {
  ++buffer.pins;
  while (buffer.writing) {
    const auto waiting = backend.waiting_for(WaitEvent::buffer_io);
    co_await io_waiters(buffer).wait(backend);
  }
  if (buffer.dirty) {
    buffer.writing = true;
    const Lsn lsn = buffer.lsn;
    if (awaits_wal(buffer)) co_await wal_.flush(backend, lsn);
    buffer.dirty = buffer.lsn != lsn;
    buffer.checkpoint_needed = false;
    backend.charge(backend.costs().page_write);
    {
      const auto waiting = backend.waiting_for(WaitEvent::data_write);
      co_await cache_.write(backend, buffer.page);
    }
    buffer.writing = false;
    io_waiters(buffer).wake_all();
    if (backend.flush_after > 0) {
      backend.unflushed.push_back(buffer.page);
      if (std::ssize(backend.unflushed) >= backend.flush_after) co_await start_writeback(backend);
    }
  }
  buffer.unpin();
}

Task<> BufferPool::start_writeback(Backend& backend) {
  std::vector<PageId>& pages = backend.unflushed;
  std::sort(pages.begin(), pages.end());
  co_await backend.compute();
  const auto waiting = backend.waiting_for(WaitEvent::data_flush);
  for (std::size_t first = 0, end = 0; first < pages.size(); first = end) {
    for (++end; end < pages.size() && pages[end] <= pages[end - 1] + 1;) ++end;
    co_await cache_.writeback().start(backend, pages[first], pages[end - 1] + 1 - pages[first],
                                      backend.flush_cause);
  }
  pages.clear();
}

}  // namespace pgwhatif::sim
