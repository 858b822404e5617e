// Shared buffers: ReadBuffer, GetVictimBuffer and FlushBuffer of bufmgr.c, and the clock sweep and
// rings of freelist.c. Left out: content locks and the mapping table's locks.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "core/large_array.hpp"
#include "core/slot_table.hpp"
#include "engine/waiting.hpp"
#include "kernel/machine.hpp"
#include "postgres/backend.hpp"
#include "postgres/fork.hpp"
#include "postgres/wal.hpp"

namespace pgwhatif::sim {

struct Buffer {
  PageId page;  ///< Zero until first used.
  Lsn lsn;
  PageState state;
  std::uint16_t pins;
  std::uint8_t usage;
  bool dirty;
  bool reading;
  bool writing;
  bool checkpoint_needed;

  void unpin() {
    assert(pins > 0);
    --pins;
  }
  /// Starts loading the buffer, which may be null.
  static void prefetch(const Buffer* buffer) {
    if (buffer == nullptr) return;
    prefetch_line(&buffer->page);
    prefetch_line(&buffer->checkpoint_needed);
  }
};

/// A page that a scan keeps pinned from one row to the next.
struct Pinned {
  PageId page = 0;
  Buffer* buffer = nullptr;
};

/// A few buffers that a bulk operation reuses, so that it does not flush the rest of the cache.
struct BufferRing {
  std::vector<Buffer*> slots;
  bool spares_wal = false;  ///< Gives up a buffer rather than flush WAL for it.
  std::size_t current = 0;
};

struct PageRequest {
  PageId page = 0;
  Expect expect = Expect::anything;
  BufferRing* ring = nullptr;
};

class BufferPool {
 public:
  static constexpr int kMaxUsage = 5;

  /// `expected_pages` is the size of the data, for sizing the mapping table.
  BufferPool(Machine& machine, Wal& wal, std::int64_t buffers, std::int64_t expected_pages);

  /// Creates a file of `fork.summary`'s size. The reference holds for as long as the pool.
  Fork& add_fork(Fork fork);
  [[nodiscard]] Fork& fork_of(PageId page) const {
    assert(file_of(page) < std::ssize(forks_by_file_) && forks_by_file_[file_of(page)] != nullptr);
    return *forks_by_file_[file_of(page)];
  }
  void reset_statistics() {
    for (Fork& fork : forks_) fork.buffer_reads = {};
  }

  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] std::int64_t used() const { return used_; }
  Buffer& operator[](std::int64_t index) { return buffers_[index]; }
  /// Buffers that the clock hand has passed, and that have been asked of it.
  [[nodiscard]] std::int64_t swept() const { return swept_; }
  [[nodiscard]] std::int64_t allocations() const { return allocations_; }
  /// Whether a sequential scan of so many pages takes a ring.
  [[nodiscard]] bool is_large(std::int64_t pages) const { return pages > size_ / 4; }
  [[nodiscard]] BufferRing make_ring(Bytes size, bool spares_wal) const;

  [[nodiscard]] Buffer* find(PageId page) const {
    const std::int64_t index =
        mapping_.find(spread(page), [&](std::int64_t at) { return buffers_[at].page == page; });
    return index == IndexTable::kAbsent ? nullptr : buffers_.data() + index;
  }
  /// Starts loading the simulator's own tables for a page that will soon be read.
  void prefetch(PageId page);
  void prefetch_mapping(PageId page) const { mapping_.prefetch(spread(page)); }

  /// Once that has had time: the page's buffer, if it has one.
  void prefetch_buffer(PageId page) const {
    const std::int64_t index = mapping_.guess(spread(page));
    if (index != IndexTable::kAbsent) buffers_.prefetch(index);
  }

  /// Null unless it is a hit.
  Buffer* pin_if_ready(Backend& backend, const PageRequest& request) {
    Buffer* buffer = find(request.page);
    if (buffer == nullptr || buffer->reading) return nullptr;
    pin(backend, *buffer, request.ring);
    return buffer;
  }
  /// The same without a look-up, if the page is still in `last`, which is kept up to date.
  Buffer* pin_if_ready(Backend& backend, PageId page, Buffer*& last) {
    if (last == nullptr || last->page != page) last = find(page);
    if (last == nullptr || last->reading) return nullptr;
    pin(backend, *last, nullptr);
    return last;
  }
  /// Returns the page pinned.
  Task<Buffer*> read(Backend& backend, const PageRequest& request) {
    Buffer* buffer = pin_if_ready(backend, request);
    return buffer != nullptr ? Task<Buffer*>(buffer) : read_missing(backend, request);
  }

  /// The first half of a read. With `must_read` the caller fills the buffer and calls
  /// `finish_read`; otherwise someone else may still be reading it.
  struct Claim {
    Buffer* buffer = nullptr;
    bool must_read = false;
  };
  Task<Claim> claim(Backend& backend, const PageRequest& request);
  void finish_read(Buffer& buffer);
  Task<> wait_for_io(Backend& backend, Buffer& buffer, WaitEvent event);

  /// Adds an empty page to the fork and returns it pinned.
  Task<Buffer*> extend(Backend& backend, Fork& fork, BufferRing* ring = nullptr);
  /// Returns a page pinned without reading it, for a caller that replaces all of it.
  Task<Buffer*> overwrite(Backend& backend, PageId page);
  /// Makes it an empty page, which needs no image.
  void initialise(Buffer& buffer) const {
    buffer.state = {.wear = Wear::changed};
    buffer.lsn = std::max(buffer.lsn, wal_.redo() + 1);
  }

  static void mark_dirty(Backend& backend, Buffer& buffer) {
    if (!std::exchange(buffer.dirty, true)) ++backend.usage.buffers_dirtied;
  }
  /// Writes a dirty buffer to the page cache, after the WAL that describes it.
  Task<> write(Backend& backend, Buffer& buffer);
  /// IssuePendingWritebacks.
  Task<> start_writeback(Backend& backend);

  /// A page's state wherever it is. Where that is a share of a summary's, `random` draws it.
  [[nodiscard]] PageState peek(PageId page, Random& random) const {
    const Buffer* buffer = find(page);
    return buffer != nullptr ? buffer->state : fork_of(page).summary->peek(block_of(page), random);
  }
  /// Changes a page's state wherever it is, with no I/O and no WAL.
  template <class Change>
  void edit(PageId page, Expect expect, Change change) {
    if (Buffer* buffer = find(page)) return change(buffer->state);
    PageSummary& summary = *fork_of(page).summary;
    StoredPage stored = summary.take(block_of(page), expect, wal_.redo());
    change(stored.state);
    summary.put(block_of(page), stored, wal_.redo());
  }
  /// As PageSummary has them.
  void open_extent(Fork& fork, std::int64_t block) const {
    fork.summary->open(block, wal_.redo(),
                       [&](std::int64_t each) { return find(fork.page(each)) != nullptr; });
  }
  void close_extent(Fork& fork, std::int64_t block) const {
    fork.summary->close(block, wal_.redo());
  }
  /// Adds a page to the fork with no I/O and no WAL.
  void append(Fork& fork, const PageState& state);
  /// Brings an absent page in with no I/O. A dirty victim counts as written. For starting states.
  Buffer& install(PageId page);

  /// Empties it, as a clean restart does. For starting states too.
  void empty();

  /// Called as memory that was never used before is touched.
  std::function<void()> on_growth = [] {};

 private:
  static void pin(Backend& backend, Buffer& buffer, const BufferRing* ring) {
    ++buffer.pins;
    if (buffer.usage < (ring != nullptr ? 1 : kMaxUsage)) ++buffer.usage;
    ++backend.usage.buffer_hits;
    backend.charge(backend.costs().buffer_hit);
  }

  [[nodiscard]] bool awaits_wal(const Buffer& buffer) const {
    return buffer.lsn > wal_.flushed() && fork_of(buffer.page).logged;
  }
  Task<Buffer*> read_missing(Backend& backend, PageRequest request);
  /// Writes an unpinned buffer if that needs no wait.
  bool write_at_once(Backend& backend, Buffer& buffer);
  Task<Claim> claim_after_write(Backend& backend, PageRequest request, Buffer* victim);
  static Claim share(Backend& backend, const PageRequest& request, Buffer& buffer);
  Claim take_over(Backend& backend, const PageRequest& request, Buffer& victim);
  /// Returns `victim` once it is clean, or another if it is used meanwhile.
  Task<Buffer*> write_victim(Backend& backend, BufferRing* ring, Buffer* victim);
  Buffer* choose_victim(BufferRing* ring);
  Buffer* sweep();
  void forget(const Buffer& buffer);
  void assign(Buffer& buffer, PageId page, const StoredPage& stored);
  StoredPage take_state(const PageRequest& request);
  WaitQueue& io_waiters(const Buffer& buffer) {
    return io_waiters_[(&buffer - buffers_.data()) % kWaitQueues];
  }

  static constexpr std::int64_t kWaitQueues = 1024;

  Machine& machine_;
  PageCache& cache_;
  Wal& wal_;
  std::int64_t size_;
  std::int64_t used_ = 0;
  LargeArray<Buffer> buffers_;
  IndexTable mapping_;
  std::int64_t hand_ = 0;
  std::int64_t swept_ = 0;
  std::int64_t allocations_ = 0;
  std::deque<Fork> forks_;
  std::vector<Fork*> forks_by_file_;
  std::vector<WaitQueue> io_waiters_{kWaitQueues};
};

}  // namespace pgwhatif::sim
