#include "replication/base_backup.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

constexpr std::int64_t kReadPages = 16;
constexpr std::int64_t kPartPages = mebibytes(32).count / kPageSize;

struct FileSize {
  FileId file;
  std::int64_t pages;
};

std::vector<FileSize> files_of(Host& host) {
  std::vector<FileSize> files;
  for (const Table& table : host.tables()) {
    for (const Fork* fork : table.forks()) {
      if (fork->logged) files.push_back({fork->file, fork->pages()});
    }
  }
  return files;
}

}  // namespace

BaseBackup::BaseBackup(Host& host, ObjectStore& store, Time start)
    : host_(host),
      store_(store),
      streams_(store.options().upload_concurrency),
      start_(start),
      reader_(host.machine().cpu()) {
  reader_.read_cause = IoCause::maintenance_read;
  reader_.start([this] { return run(reader_); });
}

std::optional<Duration> BaseBackup::duration() const {
  if (pages_read_ == 0) return std::nullopt;
  if (!reader_.running()) return last_upload_ - start_;
  return scaled(reader_.now() - start_,
                static_cast<double>(pages_) / static_cast<double>(pages_read_));
}

Task<> BaseBackup::run(Backend& self) {
  co_await self.sleep_until(start_);
  const std::vector<FileSize> files = files_of(host_);
  for (const FileSize& size : files) pages_ += size.pages;
  std::int64_t part = 0;
  for (const FileSize& size : files) {
    for (std::int64_t block = 0; block < size.pages; block += kReadPages) {
      const std::int64_t pages = std::min(kReadPages, size.pages - block);
      co_await host_.machine().cache().read(self, page_id(size.file, block), pages);
      self.charge(pages * self.costs().page_read);
      store_.charge_compression(self, pages * kPageSize);
      co_await self.compute_if_due();
      pages_read_ += pages;
      part += pages;
      if (part >= kPartPages) co_await upload_part(self, std::exchange(part, 0));
    }
  }
  co_await upload_part(self, part);
}

/// Waits for a free stream, and leaves the part to it.
Task<> BaseBackup::upload_part(Backend& self, std::int64_t pages) {
  co_await self.compute();
  const Duration time = store_.upload_time(self.now(), pages * kPageSize);
  const Time end = streams_.serve(self.now(), time);
  last_upload_ = std::max(last_upload_, end);
  co_await self.sleep_until(end - time);
}

}  // namespace pgwhatif::sim
