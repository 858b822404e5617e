#include "postgres/temp_files.hpp"

namespace pgwhatif::sim {

TempFiles::TempFiles(Machine& machine)
    : cache_(machine.cache()), file_(cache_.create({&machine.data_device(), 0, kSegmentPages})) {
  cache_.writeback().never_sync(file_);
}

Task<> TempFiles::use(Backend& backend, Spill spill) {
  if (end_ + spill.pages >= kMaxBlocks) end_ = 0;
  const PageId first = page_id(file_, end_);
  const PageId end = first + spill.pages;
  end_ += spill.pages;
  cache_.file(file_).pages = end_;
  for (int pass = 0; pass < spill.passes; ++pass) {
    for (PageId page = first; page < end; ++page) {
      co_await backend.compute_if_due();
      const auto waiting = backend.waiting_for(WaitEvent::temp_write);
      backend.charge(backend.costs().page_write);
      ++backend.usage.temp_pages;
      co_await cache_.write(backend, page);
    }
    for (PageId page = first; page < end; ++page) {
      co_await backend.compute_if_due();
      const auto waiting = backend.waiting_for(WaitEvent::temp_read);
      backend.charge(backend.costs().page_read);
      co_await cache_.read(backend, page, 1);
    }
  }
  for (PageId page = first; page < end; ++page) cache_.writeback().discard(page);
}

}  // namespace pgwhatif::sim
