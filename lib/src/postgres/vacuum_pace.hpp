// What each process of a VACUUM has of its own: a ring of buffers, and vacuum_delay_point.
#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "postgres/storage_context.hpp"

namespace pgwhatif::sim {

/// What the processes of one VACUUM share.
struct VacuumBrake {
  Duration delay{};
  std::function<int()> limit{};  ///< Autovacuum workers share one, so it changes.
};

class VacuumPace {
 public:
  VacuumPace(const StorageContext& context, const Backend& backend, const VacuumBrake& brake)
      : context_(context), brake_(brake), cost_paid_(cost(backend)) {
    const Bytes ring_size = context.options.vacuum_buffer_usage_limit;
    if (ring_size.count > 0) ring_ = context.pool.make_ring(ring_size, false);
  }

  BufferRing* ring() { return ring_ ? &*ring_ : nullptr; }

  /// Releases the page, and pauses if that is due.
  Task<> finish_page(Backend& self, Buffer& buffer) {
    buffer.unpin();
    co_await context_.wal.make_room(self);
    co_await self.compute_if_due();
    if (brake_.delay == Duration{}) co_return;
    const double limits_used = static_cast<double>(cost(self) - cost_paid_) / brake_.limit();
    if (limits_used < 1) co_return;
    cost_paid_ = cost(self);
    co_await self.compute();
    const auto waiting = self.waiting_for(WaitEvent::vacuum_delay);
    co_await self.sleep(scaled(brake_.delay, std::min(limits_used, 4.0)));
  }

 private:
  [[nodiscard]] std::int64_t cost(const Backend& backend) const {
    const PostgresOptions& options = context_.options;
    return backend.usage.buffer_hits * options.vacuum_cost_page_hit +
           backend.usage.buffer_reads * options.vacuum_cost_page_miss +
           backend.usage.buffers_dirtied * options.vacuum_cost_page_dirty;
  }

  const StorageContext& context_;
  const VacuumBrake& brake_;
  std::int64_t cost_paid_;
  std::optional<BufferRing> ring_;
};

}  // namespace pgwhatif::sim
