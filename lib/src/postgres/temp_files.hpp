// The temporary files of sorts and hashes, as BufFile writes them: through the page cache, never
// synced, and deleted at the end, so that only memory pressure or age sends them to the device.
#pragma once

#include <cstdint>

#include "access/spill.hpp"
#include "kernel/machine.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

class TempFiles {
 public:
  explicit TempFiles(Machine& machine);

  /// Writes a file, reads it back and deletes it.
  Task<> use(Backend& backend, Spill spill);

  /// The same in steps.
  PageRun create(std::int64_t pages);
  Task<> write(Backend& backend, PageId page);
  Task<> read(Backend& backend, PageId page);
  void remove(PageRun file);

 private:
  PageCache& cache_;
  FileId file_;  // Each temporary file is a run of its blocks.
  std::int64_t end_ = 0;
};

}  // namespace pgwhatif::sim
