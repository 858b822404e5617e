#pragma once

#include <array>
#include <cstdint>

#include "core/page.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

enum class RecordKind : std::uint8_t {
  row_change,  ///< An insert, update or delete, which logical decoding passes on.
  other,       ///< Locks, index changes, pruning, hints, checkpoints.
  commit,
  abort,
};

struct PageReference {
  PageId page = 0;        ///< Zero: none.
  bool replaced = false;  ///< Imaged or new, so replay need not read it.
};

struct WalRecord {
  RecordKind kind = RecordKind::other;
  std::int16_t rows = 1;  ///< Of a row change.
  std::int32_t bytes = 0;
  std::int32_t row_bytes = 0;  ///< Of the row in a row change.
  std::int32_t session = -1;
  Lsn end = 0;
  std::array<PageReference, 2> pages{};
};

/// WAL keeps no records: whoever needs them later keeps what it needs.
class WalListener {
 public:
  virtual ~WalListener() = default;
  virtual void inserted(const WalRecord& /*record*/) {}
  virtual void flushed(Lsn /*end*/) {}
};

}  // namespace pgwhatif::sim
