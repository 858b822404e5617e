#include "simulation/cache_start.hpp"

#include <algorithm>
#include <array>

#include "analytic/checkpoints.hpp"
#include "simulation/steady_load.hpp"

namespace pgwhatif::sim {
namespace {

/// Totals over the later part of a replay, when the caches are full.
struct Tally {
  double transactions = 0;
  double device_reads = 0;
  double pages_dirtied = 0;
};

class Replay {
 public:
  Replay(Host& host, const Mix& mix, bool writes, Random random)
      : host_(host),
        pool_(host.pool()),
        cache_(host.machine().cache()),
        mix_(mix),
        writes_(writes),
        random_(random) {}

  /// Replays until the caches have taken in their own size `turnovers` times, or so many pages
  /// have been touched that those still missing are too rare to matter.
  Tally run(double turnovers, Pacer& pacer) {
    const std::int64_t memory = cache_.lists().capacity();
    host_.machine().set_process_memory({pool_.size() * kPageSize});
    const bool fits = host_.context().dataset_pages <= cache_.lists().capacity();
    if (fits) load_everything(pacer);
    const auto size =
        static_cast<double>(fits ? std::min(pool_.size(), host_.context().dataset_pages)
                                 : std::max(pool_.size(), memory - pool_.size()));
    for (double share = 0; share < 1;) {
      if (share < 0.5 || skips_buffers_) tally_ = {};
      // Shared buffers will hold only the latest accesses, so the first may pass them by.
      skips_buffers_ =
          !fits && static_cast<double>(pages_taken_in_ + pool_.size()) < size && share < 0.7;
      replay_transaction();
      share = std::max(static_cast<double>(fits ? 0 : pages_taken_in_) / (turnovers * size),
                       static_cast<double>(touches_) / (kTouchesPerPage * turnovers * size));
      if (transaction_ % 4096 == 0) pacer.report(share);
    }
    for (const Touch& touch : pipeline_) apply(touch);
    return tally_;
  }

  /// A dirty buffer's LSN holds the transaction that last changed it, below any real position.
  [[nodiscard]] Lsn stamp(double transactions_ago) const {
    return kFirstStamp + transaction_ - static_cast<Lsn>(std::min(transactions_ago, 0x1p50));
  }

 private:
  static constexpr double kTouchesPerPage = 4;
  static constexpr Lsn kFirstStamp = -(Lsn{1} << 60);

  struct Touch {
    PageId page = 0;
    bool dirties = false;
  };

  void load_everything(Pacer& pacer) {
    const bool into_buffers = host_.context().dataset_pages <= pool_.size();
    const auto load = [&](const Fork& fork) {
      for (std::int64_t block = 0; block < fork.pages(); ++block) {
        if (block % 65536 == 0) pacer.report(0);
        cache_.lists().add(fork.page(block), 0);
        if (into_buffers) pool_.install(fork.page(block));
      }
    };
    for (Table& table : host_.tables()) {
      load(table.heap().fork());
      for (const BTree& index : table.indexes()) {
        load(index.leaves());
        load(index.split_leaves());
      }
    }
  }

  void replay_transaction() {
    ++transaction_;
    ++tally_.transactions;
    ++touches_;
    for (const Step& step : mix_.types()[mix_.draw(random_)].steps) {
      if (step.table == nullptr || step.table->heap().key_count() == 0) continue;
      const Operation& operation = step.operation;
      if (operation.kind == OperationKind::sequential_scan) {
        scan(*step.table);
      } else if (operation.kind == OperationKind::insert) {
        for (std::int64_t row = 0; row < operation.rows; ++row) insert(*step.table);
      } else if (step.one_range()) {
        if (step.key_from < 0) last_key_ = step.draw_key(random_, operation.rows);
        access(step, last_key_, operation.rows);
      } else {
        for (std::int64_t row = 0; row < operation.rows; ++row) {
          access(step, step.draw_key(random_, 1), 1);
        }
      }
    }
  }

  // Scans get no more of the replay than the other accesses, or those would never warm the caches.
  void scan(Table& table) {
    if (scanned_ > touches_) return;
    const Fork& fork = table.heap().fork();
    const bool through_ring = fork.pages() > pool_.size() / 4;
    // Only the end of a table larger than memory stays cached.
    const std::int64_t first = std::max<std::int64_t>(0, fork.pages() - cache_.lists().capacity());
    for (std::int64_t block = first; block < fork.pages(); ++block) {
      if (through_ring) {
        cache_.read_instantly(open_files_, fork.page(block));
      } else {
        apply({fork.page(block), false});
      }
    }
    scanned_ += fork.pages();
  }

  // Appends touch pages that do not exist yet, so only the indexes in random order count.
  void insert(Table& table) {
    for (const BTree& index : table.indexes()) {
      if (!index.sequential()) descend(index, static_cast<std::int64_t>(random_() >> 2U), true);
    }
  }

  void access(const Step& step, std::int64_t key, std::int64_t rows) {
    Table& table = *step.table;
    if (step.operation.kind == OperationKind::upsert && random_.chance(step.operation.new_share)) {
      return insert(table);
    }
    const Heap& heap = table.heap();
    key = std::min(key, heap.key_count() - 1);
    rows = std::min(rows, heap.key_count() - key);
    const BTree& index = table.indexes()[step.access.index];
    const bool in_order = index.sequential();
    const bool changes = step.access.change != RowChange::none;
    for (std::int64_t row = 0; row < rows; row += index.keys_per_leaf()) {
      descend(index, key + row, false);
    }
    for (std::int64_t row = 0; row < rows; row += in_order ? heap.rows_per_page() : 1) {
      const std::int64_t row_key =
          in_order || row == 0 ? key + row : random_.below(heap.key_count());
      const PageId page = heap.page_of(row_key);
      touch(page, changes);
      if (!writes_ || skips_buffers_ || !changes || step.access.change == RowChange::remove)
        continue;
      if (step.access.changed_index < 0 && has_room(heap, page)) continue;
      for (const BTree& each : table.indexes()) descend(each, row_key, true);
    }
  }

  bool has_room(const Heap& heap, PageId page) {
    bool fits = false;
    pool_.edit(page, Expect::anything, [&](PageState state) {
      state.prune(1, 0);
      fits = heap.fork().layout.fits_version(state);
    });
    return fits;
  }

  void descend(const BTree& index, std::int64_t key, bool dirties) {
    // The levels above the lowest inner one are few pages, and the run reads them at once.
    if (index.leaves().pages() > 1 && !skips_buffers_) touch(index.parent_of(key), false);
    touch(index.leaf_of(key), dirties);
  }

  // Touches wait in a short pipeline while their table entries are fetched.
  void touch(PageId page, bool dirties) {
    if (skips_buffers_) {
      cache_.lists().prefetch_for_read(page);
    } else {
      pool_.prefetch(page);
      pool_.prefetch_buffer(pipeline_[(touches_ + pipeline_.size() / 2) % pipeline_.size()].page);
    }
    apply(std::exchange(pipeline_[touches_++ % pipeline_.size()], {page, dirties && writes_}));
  }

  void apply(const Touch& touch) {
    if (touch.page == 0) return;
    if (skips_buffers_) return read_from_kernel(touch.page);
    Buffer* buffer = pool_.find(touch.page);
    if (buffer == nullptr) {
      buffer = &pool_.install(touch.page);
      read_from_kernel(touch.page);
    } else if (buffer->usage < BufferPool::kMaxUsage) {
      ++buffer->usage;
    }
    if (!touch.dirties) return;
    buffer->lsn = stamp(0);
    if (std::exchange(buffer->dirty, true)) return;
    ++tally_.pages_dirtied;
    host_.wal().log().occupy_cache(1);  // Its image.
    ++pages_taken_in_;
  }

  void read_from_kernel(PageId page) {
    const PageCache::Fetched fetched = cache_.read_instantly(open_files_, page);
    tally_.device_reads += fetched.requests;
    pages_taken_in_ += fetched.pages;
  }

  Host& host_;
  BufferPool& pool_;
  PageCache& cache_;
  const Mix& mix_;
  bool writes_;
  bool skips_buffers_ = false;
  Random random_;
  OpenFiles open_files_;
  std::array<Touch, 16> pipeline_{};
  std::int64_t transaction_ = 0;
  std::int64_t touches_ = 0;
  std::int64_t scanned_ = 0;
  std::int64_t pages_taken_in_ = 0;
  std::int64_t last_key_ = 0;
  Tally tally_;
};

}  // namespace

void warm_caches(Host& host, const Mix& mix, const Random& random, Pacer& pacer) {
  Replay(host, mix, false, random).run(1, pacer);
}

void settle_caches(Host& host, const Mix& mix, const WorkloadOptions& workload,
                   const Random& random, Pacer& pacer) {
  Replay replay(host, mix, true, random);
  const Tally tally = replay.run(2.5, pacer);
  const double reads = tally.device_reads / tally.transactions;
  const double writes = tally.pages_dirtied / tally.transactions;
  const double rate = estimate_rate(host, mix, workload, reads, writes);

  const PostgresOptions& postgres = host.setup().postgres;
  const auto wal_pages = static_cast<double>(host.wal().segments().checkpoint_segments() *
                                             postgres.wal_segment_size.count) /
                         kPageSize;
  const double cycle =
      analytic::checkpoint_cycle(rate * to_seconds(postgres.checkpoint_timeout), wal_pages, writes);
  BufferPool& pool = host.pool();
  for (std::int64_t index = 0; index < pool.used(); ++index) {
    pool[index].dirty = pool[index].dirty && pool[index].lsn > replay.stamp(cycle);
    pool[index].lsn = 0;
  }

  spend_credits(host.machine(), rate, reads, writes);
}

}  // namespace pgwhatif::sim
