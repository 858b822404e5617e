#include "postgres/vacuum.hpp"

#include <algorithm>

#include "access/server_rules.hpp"
#include "access/wal_sizes.hpp"

namespace pgwhatif::sim {

Vacuum::Vacuum(const StorageContext& context, Backend& backend, Table& table,
               VacuumSettings settings, Random random)
    : context_(context),
      backend_(backend),
      table_(table),
      heap_(table.heap()),
      settings_(std::move(settings)),
      random_(random),
      partitions_(settings_.partition ? std::span(heap_.activity).subspan(*settings_.partition, 1)
                                      : heap_.activity),
      blocks_{heap_.first_block(settings_.partition.value_or(0)),
              heap_.first_block(settings_.partition.value_or(0) + std::ssize(partitions_))},
      result_{.table = table.options().name},
      start_(backend.now()),
      phase_start_(start_) {
  const Bytes ring_size = context.options.vacuum_buffer_usage_limit;
  if (ring_size.count > 0) ring_ = context.pool.make_ring(ring_size, false);
  if (context.options.version < 17)
    settings_.work_memory = std::min(settings_.work_memory, gibibytes(1));
  backend.read_cause = IoCause::maintenance_read;
  backend.reset_statistics();
}

void Vacuum::enter_phase(double* phase) {
  if (phase_ != nullptr) *phase_ += to_seconds(backend_.now() - phase_start_);
  phase_ = phase;
  phase_start_ = backend_.now();
}

Task<> Vacuum::run(Backend& self) {
  for (PartitionActivity& partition : partitions_) {
    partition.being_vacuumed = true;
    partition.inserts_since_vacuum = 0;
    if (settings_.aggressive) partition.frozen_at_commit = context_.transactions.committed();
  }
  co_await scan_heap(self);
  if (dead_items_ > 0 && !bypasses_indexes()) co_await remove_dead(self);
  co_await clean_up_indexes(self);
  heap_.fork().summary->publish_room();
  co_await self.compute();
  enter_phase(nullptr);
  result_.finished = true;
  for (PartitionActivity& partition : partitions_) partition.being_vacuumed = false;
  settings_.on_finished();
}

/// What they have left to do is in the last partition, which takes the new rows.
Task<> Vacuum::clean_up_indexes(Backend& self) {
  if (&partitions_.back() != &heap_.activity.back() && result_.index_scans == 0) co_return;
  enter_phase(&result_.index_s);
  for (const auto& index : table_.indexes()) co_await index->clean_up(self);
}

bool Vacuum::bypasses_indexes() const {
  return result_.index_scans == 0 && store_bytes() < mebibytes(32).count &&
         static_cast<double>(dead_pages_) < kBypassPageShare * static_cast<double>(blocks_.size());
}

Task<> Vacuum::scan_heap(Backend& self) {
  enter_phase(&result_.heap_scan_s);
  const bool everything = settings_.aggressive && !table_.loaded_frozen();
  ReadStream stream(
      context_, ReadStream::Purpose::maintenance, ring(),
      VisibilityScan(context_.pool, heap_.fork(), blocks_, everything ? kMaxBlocks : kShortestSkip,
                     settings_.aggressive, random_.fork("heap")));
  while (true) {
    Buffer* buffer = co_await stream.next(self);
    if (buffer == nullptr) break;
    scanned_ = block_of(buffer->page) + 1 - blocks_.first;
    scan_page(self, *buffer);
    co_await finish_page(self, *buffer);
    if (store_bytes() <= settings_.work_memory.count) continue;
    scan_pins_ = stream.pins();
    co_await remove_dead(self);
    scan_pins_ = 0;
    enter_phase(&result_.heap_scan_s);
  }
  scanned_ = blocks_.size();
}

// lazy_scan_prune
void Vacuum::scan_page(Backend& self, Buffer& buffer) {
  PageState& state = buffer.state;
  ++result_.pages_scanned;
  self.charge(state.items() * self.costs().vacuum_row);
  const bool unfrozen =
      state.wear == Wear::pristine ? !table_.loaded_frozen() : state.wear >= Wear::unfrozen;
  if (state.wear < Wear::unsettled && !(unfrozen && settings_.aggressive)) {
    ++self.usage.buffer_hits;  // The free space map.
    return;
  }
  const bool recent = buffer.lsn > context_.transactions.horizon();
  const std::int64_t images_before = self.usage.wal_images;
  context_.log.set_hints(self, buffer);
  const std::int64_t dead_before = heap_.statistics.dead_rows;
  const int pruned = buffer.pins == 1 ? heap_.prune(buffer) : 0;
  heap_.statistics.vacuumed_rows += dead_before - heap_.statistics.dead_rows;
  result_.rows_removed += pruned;
  result_.rows_not_removable += state.dead();

  // Freezing is voluntary when the page costs an image anyway.
  const bool imaged =
      self.usage.wal_images > images_before || (pruned > 0 && context_.log.needs_image(buffer));
  const bool freezes = !recent && state.dead() == 0 &&
                       (settings_.aggressive || (imaged && context_.options.version >= 16));
  // On a page that has only lost rows, those that stay were frozen when they were loaded.
  const bool has_new_rows = block_of(buffer.page) >= heap_.loaded_pages() || state.redirects > 0 ||
                            !table_.loaded_frozen();
  const int frozen_rows = freezes && has_new_rows ? state.live : 0;
  if (frozen_rows > 0) ++result_.pages_frozen;
  if (pruned + frozen_rows > 0) {
    self.charge(self.costs().vacuum_page);
    context_.log.log(self, wal_size::kVacuum + 2 * (pruned + frozen_rows), buffer);
  }
  if (state.dead_pointers > 0 && !table_.indexes().empty()) {
    remember_dead(block_of(buffer.page), state);
  } else if (!recent || state.dead_pointers > 0) {
    settle(self, buffer, freezes || !has_new_rows);
  }
}

void Vacuum::remember_dead(std::int64_t block, const PageState& state) {
  if (dead_blocks_.empty() || dead_blocks_.back().first + dead_blocks_.back().pages != block ||
      heap_.fork().summary->starts_shared_extent(block)) {
    dead_blocks_.push_back({block});
  }
  ++dead_blocks_.back().pages;
  dead_blocks_.back().items += state.dead_pointers;
  ++dead_pages_;
  dead_items_ += state.dead_pointers;
  // An array of six-byte TIDs, and from version 17 a radix tree with a bitmap for a busy page.
  const int bitmap = state.dead_pointers > 3 ? 8 + 8 * (state.pointers() / 64 + 1) : 0;
  dead_bytes_ += context_.options.version < 17 ? 6 * state.dead_pointers : bitmap;
}

std::int64_t Vacuum::store_bytes() const {
  // Once its first node has grown to full size, the tree holds a slab for each size of node.
  constexpr std::int64_t kLargestSmallNode = 58;
  if (context_.options.version < 17 || dead_pages_ <= kLargestSmallNode) return dead_bytes_;
  return dead_bytes_ + kibibytes(64).count + std::max(kibibytes(128).count, 8 * dead_pages_);
}

/// Frees the dead pointers, then tells the visibility map and the free space map.
void Vacuum::settle(Backend& self, Buffer& buffer, bool frozen) {
  PageState& state = buffer.state;
  if (const int freed = std::exchange(state.dead_pointers, 0); freed > 0) {
    heap_.count_dead(block_of(buffer.page), -freed);
    heap_.statistics.vacuumed_rows += freed;
    self.charge(self.costs().vacuum_page);
    context_.log.log(self, wal_size::kVacuum + 2 * freed, buffer);
  }
  if (state.dead() == 0) {
    if (context_.log.logs_hints()) {
      context_.log.log(self, wal_size::kVisible, buffer);
    } else {
      context_.wal.insert(self, {.bytes = wal_size::kVisible});
      BufferPool::mark_dirty(self, buffer);
    }
    state.wear = frozen ? Wear::changed : Wear::unfrozen;
  }
  ++self.usage.buffer_hits;
  if (heap_.fork().layout.fits_new_row(state))
    heap_.fork().summary->note_room(block_of(buffer.page));
}

// lazy_vacuum
Task<> Vacuum::remove_dead(Backend& self) {
  enter_phase(&result_.index_s);
  ++result_.index_scans;
  for (const auto& index : table_.indexes()) {
    const BTree* tree = index->tree();
    if (tree == nullptr) continue;
    for (const BlockRange blocks : leaves_of(*tree)) co_await vacuum_leaves(self, *tree, blocks);
  }
  enter_phase(&result_.heap_vacuum_s);
  co_await vacuum_heap(self);
  heap_.fork().summary->publish_room();
  dead_blocks_.clear();
  dead_pages_ = dead_items_ = dead_bytes_ = 0;
}

/// The leaves as loaded, and those added since, which all count as the last partition's.
std::vector<BlockRange> Vacuum::leaves_of(const BTree& index) const {
  const IndexShape& shape = index.shape();
  const std::int64_t first = settings_.partition.value_or(0);
  const std::int64_t last = first + std::ssize(partitions_) - 1;
  const BlockRange loaded{shape.first_leaf(first), shape.first_leaf(last) + shape.leaves_in(last)};
  if (loaded.end < shape.leaves()) return {loaded};
  return {loaded, {loaded.end, index.leaves().pages()}};
}

Task<> Vacuum::vacuum_leaves(Backend& self, const BTree& index, BlockRange blocks) {
  // A pass removes only the entries of the rows collected so far: of those that follow the heap,
  // the ones in the first leaves; of any others, a share of each leaf's.
  const bool last_pass = scanned_ >= blocks_.size();
  const double in_order = last_pass ? 0 : index.shape().correlation;
  const double reach = static_cast<double>(scanned_) /
                       static_cast<double>(std::max<std::int64_t>(
                           1, std::min(blocks_.end, heap_.loaded_pages()) - blocks_.first));
  const double scattered_share =
      last_pass ? 1
                : static_cast<double>(dead_items_) /
                      static_cast<double>(std::max(dead_items_, heap_.statistics.dead_rows));
  ReadStream stream(context_, ReadStream::Purpose::maintenance, ring(),
                    VisibilityScan(context_.pool, index.leaves(), blocks, kMaxBlocks, false,
                                   random_.fork("index")),
                    scan_pins_);
  while (true) {
    Buffer* buffer = co_await stream.next(self);
    if (buffer == nullptr) break;
    PageState& state = buffer->state;
    self.charge(state.items() * self.costs().vacuum_index_entry);
    const bool reached = static_cast<double>(block_of(buffer->page) - blocks.first) <
                         reach * static_cast<double>(blocks.size());
    const double share = (reached ? in_order : 0) + (1 - in_order) * scattered_share;
    const double removable = state.removable_share(buffer->lsn, context_.transactions.horizon());
    const auto killed = static_cast<int>(random_.round(state.dead_hot * share));
    const auto removed =
        killed + static_cast<int>(random_.round(state.dead_indexed * share * removable));
    if (removed > 0) {
      state.dead_hot -= killed;
      state.dead_indexed -= removed - killed;
      self.charge(self.costs().vacuum_page);
      context_.log.log(self, wal_size::kVacuum + 2 * removed, *buffer);
    }
    if (state.dead() == 0) state.wear = std::min(state.wear, Wear::changed);
    ++later_pages_done_;
    co_await finish_page(self, *buffer);
  }
}

// lazy_vacuum_heap_rel
Task<> Vacuum::vacuum_heap(Backend& self) {
  ReadStream stream(
      context_, ReadStream::Purpose::maintenance, ring(),
      [this, run = dead_blocks_.begin(),
       asked = std::int64_t{0}]() mutable -> std::optional<PageRequest> {
        if (run == dead_blocks_.end()) return std::nullopt;
        const PageRequest request{heap_.fork().page(run->first + asked), Expect::unsettled};
        if (++asked == run->pages) {
          ++run;
          asked = 0;
        }
        return request;
      },
      scan_pins_);
  for (auto run = dead_blocks_.begin();;) {
    Buffer* buffer = co_await stream.next(self);
    if (buffer == nullptr) break;
    // A summary has spread what the scan found here over every page that changed since.
    const std::int64_t block = block_of(buffer->page);
    if (block >= run->first + run->pages) ++run;
    const std::int64_t found = run->items / (run->first + run->pages - block);
    std::uint16_t& pointers = buffer->state.dead_pointers;
    pointers +=
        heap_.fork().summary->withdraw_dead_pointers(block, static_cast<int>(found) - pointers);
    run->items -= std::min<std::int64_t>(run->items, pointers);
    self.charge(buffer->state.items() * self.costs().vacuum_row);
    settle(self, *buffer, settings_.aggressive || buffer->state.redirects == 0);
    ++later_pages_done_;
    co_await finish_page(self, *buffer);
  }
}

Task<> Vacuum::analyze(Backend& self) {
  for (PartitionActivity& partition : partitions_) partition.changes_since_analyze = 0;
  const std::int64_t samples = std::min(kAnalyzePages, blocks_.size());
  ReadStream stream(
      context_, ReadStream::Purpose::maintenance, ring(),
      [this, samples, taken = std::int64_t{0}]() mutable -> std::optional<PageRequest> {
        if (taken == samples) return std::nullopt;
        const std::int64_t first = taken * blocks_.size() / samples;
        const std::int64_t end = ++taken * blocks_.size() / samples;
        return PageRequest{heap_.fork().page(blocks_.first + first + random_.below(end - first))};
      });
  while (true) {
    Buffer* buffer = co_await stream.next(self);
    if (buffer == nullptr) break;
    self.charge(buffer->state.items() * self.costs().vacuum_row);
    if (buffer->lsn <= context_.wal.flushed()) context_.log.set_hints(self, *buffer);
    co_await finish_page(self, *buffer);
  }
  for (const auto& index : table_.indexes()) {
    if (index->shape().options.method == IndexMethod::gin) co_await index->clean_up(self);
  }
}

std::int64_t Vacuum::cost() const {
  const PostgresOptions& options = context_.options;
  const Usage& usage = backend_.usage;
  return usage.buffer_hits * options.vacuum_cost_page_hit +
         usage.buffer_reads * options.vacuum_cost_page_miss +
         usage.buffers_dirtied * options.vacuum_cost_page_dirty;
}

// Releases the page, then vacuum_delay_point.
Task<> Vacuum::finish_page(Backend& self, Buffer& buffer) {
  buffer.unpin();
  co_await context_.wal.make_room(self);
  co_await self.compute_if_due();
  if (settings_.cost_delay == Duration{}) co_return;
  const double limits_used = static_cast<double>(cost() - cost_paid_) / settings_.cost_limit();
  if (limits_used < 1) co_return;
  cost_paid_ = cost();
  co_await self.compute();
  const auto waiting = self.waiting_for(WaitEvent::vacuum_delay);
  co_await self.sleep(scaled(settings_.cost_delay, std::min(limits_used, 4.0)));
}

VacuumResult Vacuum::report(Time origin) const {
  VacuumResult result = result_;
  const double unfinished = to_seconds(backend_.now() - phase_start_);
  if (phase_ == &result_.heap_scan_s) result.heap_scan_s += unfinished;
  if (phase_ == &result_.index_s) result.index_s += unfinished;
  if (phase_ == &result_.heap_vacuum_s) result.heap_vacuum_s += unfinished;
  result.start_s = to_seconds(start_ - origin);
  result.elapsed_s = result.heap_scan_s + result.index_s + result.heap_vacuum_s;
  const Thread::Times times = backend_.times();
  result.io_wait_s = to_seconds(time_in(times, "reads") + time_in(times, "writes"));
  result.wal_wait_s = to_seconds(time_in(times, "wal"));
  result.cost_delay_s = to_seconds(time_in(times, "cost delay"));
  result.cpu_s = to_seconds(time_in(times, "cpu"));
  const Usage& usage = backend_.usage;
  result.buffer_hits = static_cast<double>(usage.buffer_hits);
  result.buffer_reads = static_cast<double>(usage.buffer_reads);
  result.buffers_dirtied = static_cast<double>(usage.buffers_dirtied);
  result.wal_records = static_cast<double>(usage.wal_records);
  result.wal_full_page_images = static_cast<double>(usage.wal_images);
  result.wal_bytes = static_cast<double>(usage.wal_bytes);
  return result;
}

double Vacuum::progress() const {
  if (result_.finished) return 1;
  const double scale = static_cast<double>(blocks_.size()) / static_cast<double>(scanned_ + 1);
  const double later = static_cast<double>(table_.index_pages()) * std::ssize(partitions_) /
                           std::ssize(heap_.activity) * std::max(1.0, result_.index_scans) +
                       static_cast<double>(dead_pages_) * scale;
  const double done = result_.pages_scanned + static_cast<double>(later_pages_done_);
  return std::min(1.0, done / (result_.pages_scanned * scale + later + 1));
}

}  // namespace pgwhatif::sim
