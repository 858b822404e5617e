// Dirty pages on their way to the data device: the flusher thread of fs/fs-writeback.c, fsync and
// sync_file_range. Left out: ext4's ordering of newly allocated data before a journal commit.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <vector>

#include "core/fifo.hpp"
#include "engine/waiting.hpp"
#include "hardware/block_device.hpp"
#include "kernel/dirty_throttle.hpp"
#include "kernel/page_lists.hpp"

namespace pgwhatif::sim {

/// Waits for a file system journal commit and, after it, a flush of the device's write cache.
Task<> commit_journal(Thread& thread, BlockDevice& device);

class Writeback : IoListener {
 public:
  /// PostgreSQL keeps a relation in files of 1 GiB, and the kernel ages and syncs each by itself.
  using InodeId = std::int64_t;

  Writeback(Cpu& cpu, const KernelOptions& options, PageLists& cached, BlockDevice& device,
            DirtyThrottle& throttle);

  /// Returns whether the page was clean before.
  bool mark_dirty(PageId page);
  /// Forgets a page of a deleted file.
  void discard(PageId page);
  void wake_if_over_threshold();

  /// sync_file_range: starts writing the dirty pages among these, without waiting for them.
  Task<> start(Thread& thread, PageId first, std::int64_t pages, IoCause cause);

  /// Leaves a temporary or unlogged file out of `unsynced`.
  void never_sync(FileId file) { never_synced_.insert(file); }
  /// The files written since they were last synced: all of them, or those of one `relation`.
  [[nodiscard]] std::vector<InodeId> unsynced(FileId relation = 0) const;
  Task<> fsync(Thread& thread, InodeId id);

 private:
  struct Inode {
    PageId base = 0;
    std::vector<std::uint32_t> offsets;  // Of dirty pages, and of some since cleaned.
    std::int64_t dirty = 0;
    std::int64_t submitted = 0;
    std::int64_t written = 0;
    std::uint32_t resume_at = 0;
    Time dirtied_when{};
    bool queued = false;
    bool unsynced = false;
  };

  Inode& inode_of(PageId page);
  /// The same for a page that may be the first of its file to be dirtied.
  Inode& open_inode_of(PageId page);
  bool claim(PageId page);
  Task<> run_flusher(Thread& self);
  Task<std::int64_t> write_next_chunk(Thread& self);
  Task<std::int64_t> write_some(Thread& thread, Inode& inode, std::int64_t limit, IoRequest kind,
                                std::vector<std::uint32_t>& batch);
  void completed(const IoRequest& request) override;

  KernelOptions options_;
  PageLists& cached_;
  BlockDevice& device_;
  DirtyThrottle& throttle_;
  std::vector<std::vector<Inode*>> inodes_by_file_;
  std::deque<Inode> inodes_;
  std::set<FileId> never_synced_;
  Fifo<Inode*> dirty_inodes_;
  WaitQueue syncers_;
  bool write_everything_ = false;
  std::vector<std::uint32_t> flusher_batch_;
  Thread flusher_;
  Latch latch_{flusher_};
};

}  // namespace pgwhatif::sim
