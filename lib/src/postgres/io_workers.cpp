#include "postgres/io_workers.hpp"

namespace pgwhatif::sim {

Task<> fill_buffers(Backend& backend, PageCache& cache, BufferPool& pool, IoRequest request) {
  {
    const auto waiting = backend.waiting_for(WaitEvent::data_read);
    co_await cache.read(backend, request.first, request.pages);
  }
  backend.charge(request.pages * backend.costs().page_read);
  co_await backend.compute();
  for (int page = 0; page < request.pages; ++page)
    pool.finish_read(*pool.find(request.first + page));
}

IoWorkers::IoWorkers(Cpu& cpu, int count, PageCache& cache, BufferPool& pool)
    : cache_(cache), pool_(pool) {
  for (int index = 0; index < count; ++index) {
    Backend& worker = workers_.emplace_back(cpu);
    worker.start([this, &worker] { return run(worker); });
  }
}

Task<> IoWorkers::run(Backend& self) {
  while (true) {
    {
      const auto waiting = self.waiting_for(WaitEvent::idle);
      co_await queued_.acquire(self);
    }
    const IoRequest request = queue_.pop();
    self.read_cause = request.cause;
    co_await fill_buffers(self, cache_, pool_, request);
  }
}

}  // namespace pgwhatif::sim
