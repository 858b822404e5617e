// The processes of io_method = worker (method_worker.c): each does one blocking read at a time.
#pragma once

#include <deque>

#include "core/fifo.hpp"
#include "engine/waiting.hpp"
#include "postgres/buffer_pool.hpp"

namespace pgwhatif::sim {

/// Reads adjacent pages into the buffers that have been claimed for them.
Task<> fill_buffers(Backend& backend, PageCache& cache, BufferPool& pool, IoRequest request);

class IoWorkers {
 public:
  IoWorkers(Cpu& cpu, int count, PageCache& cache, BufferPool& pool);

  void submit(const IoRequest& request) {
    queue_.push(request);
    queued_.release();
  }

 private:
  Task<> run(Backend& self);

  PageCache& cache_;
  BufferPool& pool_;
  Fifo<IoRequest> queue_;
  Semaphore queued_{0};
  std::deque<Backend> workers_;
};

}  // namespace pgwhatif::sim
