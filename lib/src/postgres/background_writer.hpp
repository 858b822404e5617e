// BgBufferSync: cleans the buffers that the clock hand is about to reach.
#pragma once

#include <cstdint>

#include "postgres/storage_context.hpp"

namespace pgwhatif::sim {

class BackgroundWriter {
 public:
  BackgroundWriter(Cpu& cpu, const StorageContext& context);
  void start();

 private:
  Task<> run(Backend& self);
  Task<> clean_ahead(Backend& self);

  const PostgresOptions& options_;
  BufferPool& pool_;
  std::int64_t position_ = 0;  // Counted like BufferPool::swept.
  std::int64_t last_swept_ = 0;
  std::int64_t last_allocations_ = 0;
  double allocation_rate_ = 0;  // A round.
  double buffers_per_victim_ = 10;
  Backend backend_;
};

}  // namespace pgwhatif::sim
