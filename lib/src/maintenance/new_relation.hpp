// A relation that a job fills: past shared buffers as bulk_write.c does, or through them.
#pragma once

#include <cstdint>

#include "maintenance/job.hpp"
#include "postgres/visibility_scan.hpp"

namespace pgwhatif::sim {

/// Pages to scan in order, and what a reader does to each.
struct ScanSource {
  const Fork* fork = nullptr;
  BlockRange blocks{};
  std::function<void(Backend&, Buffer&)> visit = [](Backend&, Buffer&) {};
};

/// One partition of a table. Only a scan with an ordinary snapshot `prunes`.
ScanSource source_of(const Job& job, Table& table, std::int64_t partition, bool prunes);

class NewRelation {
 public:
  /// Its pages hold so many bytes each.
  NewRelation(Job& job, int page_bytes, double compression_ratio);

  Task<> write_page(Backend& self);
  /// As INSERT does, with a record for each row.
  Task<> insert_page(Backend& self, double rows);
  /// After `write_page`.
  Task<> sync(Backend& self);
  [[nodiscard]] ScanSource source() const;

 private:
  PageId add_page();

  Job& job_;
  const StorageContext& context_;
  Fork& fork_;
  int page_bytes_;
  double compression_ratio_;
  bool logged_;
  BlockRange blocks_;
  Lsn first_redo_;
  Lsn last_redo_;
  std::int64_t unimaged_to_;  // Earlier blocks were filled before `last_redo_`.
  bool inserted_ = false;
};

}  // namespace pgwhatif::sim
