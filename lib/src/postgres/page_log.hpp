// Logging a change to pages: XLogRecordAssemble's full-page images, and MarkBufferDirtyHint.
#pragma once

#include "access/server_rules.hpp"
#include "postgres/buffer_pool.hpp"
#include "postgres/wal.hpp"

namespace pgwhatif::sim {

class PageLog {
 public:
  PageLog(const PostgresOptions& options, const CpuCosts& costs, BufferPool& pool, Wal& wal);

  [[nodiscard]] bool logical() const { return options_.wal_level == WalLevel::logical; }
  [[nodiscard]] bool logs_hints() const {
    return options_.data_checksums || options_.wal_log_hints;
  }
  [[nodiscard]] bool needs_image(const Buffer& buffer) const {
    return options_.full_page_writes && buffer.lsn <= wal_.redo();
  }

  /// Dirties the pages and logs `record`, whose size leaves out any images.
  void log(Backend& backend, WalRecord record, Buffer& buffer, Buffer* second = nullptr);
  void log(Backend& backend, int bytes, Buffer& buffer) { log(backend, {.bytes = bytes}, buffer); }
  /// log_newpages: the image of a page that is not in shared buffers.
  void log_image(Backend& backend, PageId page, int bytes, double lz4_ratio);
  /// Sets the hint bits of a page that lacks them, which may cost an image.
  void set_hints(Backend& backend, Buffer& buffer);
  void dirty_by_hint(Backend& backend, Buffer& buffer);

 private:
  int image_bytes(Backend& backend, const Buffer& buffer);

  const PostgresOptions& options_;
  BufferPool& pool_;
  Wal& wal_;
  ImageCompression compression_;
};

}  // namespace pgwhatif::sim
