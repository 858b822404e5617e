// Linux's dirty thresholds, and the pauses that hold writers to the disk's speed
// (balance_dirty_pages in mm/page-writeback.c). Left out: each device's own share of the limit.
#pragma once

#include <cstdint>

#include "hardware/block_device.hpp"
#include "hardware/cpu.hpp"
#include "kernel/page_lists.hpp"
#include "pgwhatif/options/host.hpp"

namespace pgwhatif::sim {

/// In pages: where writers must stop, and where writeback starts.
std::int64_t dirty_threshold(const KernelOptions& options, std::int64_t cache_pages);
std::int64_t dirty_background_threshold(const KernelOptions& options, std::int64_t cache_pages);

/// What the kernel remembers of one writer.
struct WriterState {
  std::int64_t pages_since_check = 0;
  Time paused_until{};
};

class DirtyThrottle {
 public:
  DirtyThrottle(const KernelOptions& options, const PageLists& cached, BlockDevice& device);

  [[nodiscard]] std::int64_t background_threshold() const {
    return dirty_background_threshold(options_, cached_.capacity());
  }
  [[nodiscard]] std::int64_t threshold() const {
    return dirty_threshold(options_, cached_.capacity());
  }
  /// Above this, writers pause.
  [[nodiscard]] std::int64_t free_run() const { return (background_threshold() + threshold()) / 2; }
  /// Pages a second that the device has lately been writing.
  [[nodiscard]] double write_rate() const { return write_rate_; }

  [[nodiscard]] std::int64_t dirtied() const { return dirtied_; }
  /// Pages waiting to be written, and being written.
  [[nodiscard]] std::int64_t dirty() const { return dirtied_ - submitted_; }
  [[nodiscard]] std::int64_t unwritten() const { return dirtied_ - written_; }
  void note_dirtied(std::int64_t pages) { dirtied_ += pages; }
  void note_submitted(std::int64_t pages) { submitted_ += pages; }
  void note_written(Time now, std::int64_t pages);
  void note_discarded(std::int64_t pages);

  /// Whether another page can be dirtied without a pause.
  [[nodiscard]] bool has_room() const { return unwritten() < free_run(); }

  /// Called after a writer has dirtied `pages`. Pauses it if too much is unwritten.
  Task<> balance(Thread& thread, WriterState& writer, std::int64_t pages);

 private:
  [[nodiscard]] double setpoint() const;
  [[nodiscard]] double position_ratio() const;
  void update_rate_limit(Time now);
  Task<> pause(Thread& thread, WriterState& writer);

  KernelOptions options_;
  const PageLists& cached_;
  BlockDevice& device_;
  std::int64_t dirtied_ = 0;
  std::int64_t submitted_ = 0;
  std::int64_t written_ = 0;

  double write_rate_;
  Time write_stamp_{};
  std::int64_t written_since_stamp_ = 0;

  double hard_limit_;  // Follows the threshold down only slowly.
  double rate_limit_;  // Pages a second for each writer, at the setpoint.
  double balanced_rate_;
  Time rate_stamp_{};
  std::int64_t dirtied_at_stamp_ = 0;
};

}  // namespace pgwhatif::sim
