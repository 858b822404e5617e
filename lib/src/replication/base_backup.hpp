// WAL-G's backup-push: one reader takes every file through the page cache and compresses it, and
// the parts go up in parallel. Left out: the checkpoint that it starts with, and delta backups.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/servers.hpp"
#include "postgres/host.hpp"
#include "replication/object_store.hpp"

namespace pgwhatif::sim {

class BaseBackup {
 public:
  BaseBackup(Host& host, ObjectStore& store, Time start);

  /// Projected from its pace until it has finished, and empty before it has begun.
  [[nodiscard]] std::optional<Duration> duration() const;

 private:
  Task<> run(Backend& self);
  Task<> upload_part(Backend& self, std::int64_t pages);

  Host& host_;
  ObjectStore& store_;
  Servers streams_;
  Time start_;
  Time last_upload_{};
  std::int64_t pages_ = 0;
  std::int64_t pages_read_ = 0;
  Backend reader_;
};

}  // namespace pgwhatif::sim
