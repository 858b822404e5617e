#include "kernel/writeback.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>

namespace pgwhatif::sim {
namespace {

using namespace page_flag;

constexpr int kInodeBits = 17;
constexpr std::int64_t kChunkUnit = 512;  // MIN_WRITEBACK_PAGES

}  // namespace

Task<> commit_journal(Thread& thread, BlockDevice& device) {
  const IoRequest block{.pages = 1, .cause = IoCause::journal};
  co_await device.transfer(thread, block);  // The changed metadata,
  co_await device.transfer(thread, block);  // then the commit record.
  co_await thread.sleep(device.options().flush_latency);
}

Writeback::Writeback(Cpu& cpu, const KernelOptions& options, PageLists& cached, BlockDevice& device,
                     DirtyThrottle& throttle)
    : options_(options), cached_(cached), device_(device), throttle_(throttle), flusher_(cpu) {
  cached.on_dirty_batch = [this] {
    write_everything_ = true;
    latch_.set();
  };
  flusher_.start([this] { return run_flusher(flusher_); });
}

Writeback::Inode& Writeback::inode_of(PageId page) {
  return *inodes_by_file_[file_of(page)][block_of(page) >> kInodeBits];
}

Writeback::Inode& Writeback::open_inode_of(PageId page) {
  const auto file = static_cast<std::size_t>(file_of(page));
  const auto number = static_cast<std::size_t>(block_of(page) >> kInodeBits);
  if (file >= inodes_by_file_.size()) inodes_by_file_.resize(file + 1);
  std::vector<Inode*>& inodes = inodes_by_file_[file];
  if (number >= inodes.size()) inodes.resize(number + 1);
  if (inodes[number] == nullptr) {
    inodes[number] = &inodes_.emplace_back();
    inodes[number]->base = page >> kInodeBits << kInodeBits;
  }
  return *inodes[number];
}

bool Writeback::mark_dirty(PageId page) {
  CachedPage* entry = cached_.find(page);
  if (entry != nullptr && (*entry & kDirty) != 0) return false;
  if (entry != nullptr) {
    *entry |= kDirty;
  } else {
    cached_.add(page, kDirty);
  }
  Inode& inode = open_inode_of(page);
  if (inode.dirty++ == 0) {
    inode.offsets.clear();
    inode.dirtied_when = flusher_.now();
  }
  inode.offsets.push_back(static_cast<std::uint32_t>(page - inode.base));
  inode.unsynced = true;
  if (!std::exchange(inode.queued, true)) dirty_inodes_.push(&inode);
  throttle_.note_dirtied(1);
  return true;
}

void Writeback::discard(PageId page) {
  CachedPage* entry = cached_.find(page);
  if (entry == nullptr || (*entry & kReading) != 0) return;
  if ((*entry & kDirty) != 0) {
    if (Inode& inode = inode_of(page); --inode.dirty == 0)
      std::vector<std::uint32_t>().swap(inode.offsets);
    throttle_.note_discarded(1);
  }
  cached_.remove(page, *entry);
}

void Writeback::wake_if_over_threshold() {
  if (throttle_.dirty() > throttle_.background_threshold()) latch_.set();
}

/// Moves a dirty page under writeback. False if it is not dirty.
bool Writeback::claim(PageId page) {
  CachedPage* entry = cached_.find(page);
  if (entry == nullptr || (*entry & kDirty) == 0) return false;
  *entry = (*entry & ~kDirty) | kWriteback;
  Inode& inode = inode_of(page);
  --inode.dirty;
  ++inode.submitted;
  throttle_.note_submitted(1);
  return true;
}

void Writeback::completed(const IoRequest& request) {
  for (PageId page = request.first; page < request.first + request.pages; ++page) {
    cached_.end_writeback(page);
    ++inode_of(page).written;
  }
  throttle_.note_written(flusher_.now(), request.pages);
  syncers_.wake_all();
}

Task<> Writeback::start(Thread& thread, PageId first, std::int64_t pages, IoCause cause) {
  const PageId end = first + pages;
  for (PageId page = first; page < end; ++page) {
    IoRequest request{.first = page, .cause = cause, .listener = this};
    for (; page < end && claim(page); ++page) ++request.pages;
    if (request.pages > 0) co_await device_.submit(thread, request);
  }
}

/// Writes up to `limit` pages in file order, from where the last call stopped. Neighbours merge.
Task<std::int64_t> Writeback::write_some(Thread& thread, Inode& inode, std::int64_t limit,
                                         IoRequest kind, std::vector<std::uint32_t>& batch) {
  std::vector<std::uint32_t>& offsets = inode.offsets;
  const std::uint32_t resume_at = inode.resume_at;
  boost::sort::pdqsort_branchless(offsets.begin(), offsets.end(),
                                  [resume_at](std::uint32_t left, std::uint32_t right) {
                                    return left - resume_at < right - resume_at;
                                  });
  const auto stop = offsets.begin() + std::min<std::int64_t>(limit, std::ssize(offsets));
  batch.assign(offsets.begin(), stop);
  offsets.erase(offsets.begin(), stop);
  if (!batch.empty()) inode.resume_at = batch.back() + 1;

  std::int64_t written = 0;
  for (std::size_t next = 0; next < batch.size();) {
    if (next + 8 < batch.size()) cached_.prefetch(inode.base + batch[next + 8]);
    IoRequest request = kind;
    request.first = inode.base + batch[next++];
    if (!claim(request.first)) continue;
    for (request.pages = 1; next < batch.size() && request.pages < device_.max_request_pages();
         ++request.pages, ++next) {
      const PageId page = inode.base + batch[next];
      if (page != request.first + request.pages || !claim(page)) break;
    }
    written += request.pages;
    co_await device_.submit(thread, request);
  }
  co_return written;
}

/// Gives the file at the head of the queue half a second's worth of writes (writeback_chunk_size).
Task<std::int64_t> Writeback::write_next_chunk(Thread& self) {
  const auto share =
      std::min(static_cast<std::int64_t>(throttle_.write_rate() / 2), throttle_.threshold() / 8);
  const std::int64_t chunk = (share / kChunkUnit + 1) * kChunkUnit;
  Inode& inode = *dirty_inodes_.pop();
  const bool whole = std::ssize(inode.offsets) <= chunk;
  const IoRequest kind{.cause = IoCause::writeback, .listener = this};
  const std::int64_t written = co_await write_some(self, inode, chunk, kind, flusher_batch_);
  if (whole) inode.dirtied_when = self.now();
  inode.queued = inode.dirty > 0 && !inode.offsets.empty();
  if (inode.queued) dirty_inodes_.push(&inode);
  co_return written;
}

Task<> Writeback::run_flusher(Thread& self) {
  const Duration period = options_.dirty_writeback;
  Time next_periodic = period > Duration{} ? self.now() + period : kNever;
  while (true) {
    if (write_everything_) {
      // Reclaim asked for as many pages as are dirty now.
      for (std::int64_t left = throttle_.dirty(); left > 0 && !dirty_inodes_.empty();) {
        left -= co_await write_next_chunk(self);
      }
      write_everything_ = false;
    } else if (throttle_.dirty() > throttle_.background_threshold() && !dirty_inodes_.empty()) {
      co_await write_next_chunk(self);
    } else if (self.now() >= next_periodic) {
      const Time expired = self.now() - options_.dirty_expire;
      for (std::int64_t young = 0; young < dirty_inodes_.size();) {
        if (dirty_inodes_.front()->dirtied_when < expired) {
          young = 0;
          co_await write_next_chunk(self);
        } else {
          ++young;
          dirty_inodes_.push(dirty_inodes_.pop());
        }
      }
      next_periodic = self.now() + period;
    } else {
      co_await latch_.wait_until(next_periodic);
    }
  }
}

std::vector<Writeback::InodeId> Writeback::unsynced(FileId relation) const {
  std::vector<InodeId> ids;
  for (std::size_t id = 0; id < inodes_.size(); ++id) {
    const FileId file = file_of(inodes_[id].base);
    if (inodes_[id].unsynced && !never_synced_.contains(file) &&
        (relation == 0 || file == relation))
      ids.push_back(static_cast<InodeId>(id));
  }
  return ids;
}

Task<> Writeback::fsync(Thread& thread, InodeId id) {
  Inode& inode = inodes_[id];
  inode.unsynced = false;
  std::vector<std::uint32_t> batch;
  const IoRequest kind{.cause = IoCause::checkpoint, .awaited = true, .listener = this};
  co_await write_some(thread, inode, kMaxBlocks, kind, batch);
  for (const std::int64_t target = inode.submitted; inode.written < target;) {
    co_await syncers_.wait(thread);
  }
  co_await commit_journal(thread, device_);
}

}  // namespace pgwhatif::sim
