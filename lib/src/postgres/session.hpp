#pragma once

#include <boost/intrusive/list_hook.hpp>
#include <cstdint>
#include <vector>

#include "engine/waiting.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

struct Buffer;

/// A backend that runs transactions for a client.
class Session : public Backend,
                public boost::intrusive::list_base_hook<
                    boost::intrusive::link_mode<boost::intrusive::normal_link>> {
 public:
  using Backend::Backend;

  void note_write(bool logged) {
    wrote = true;
    wrote_wal |= logged;
  }

  bool in_transaction = false;
  bool wrote = false;
  bool wrote_wal = false;
  bool deadlocked = false;  ///< It was chosen to break a deadlock, and has yet to abort.
  Lsn began_at = 0;
  Lsn oldest_seen = 0;  ///< Where the oldest transaction that its snapshot must see past began.

  std::vector<std::int64_t> locks;
  std::int64_t awaited_lock = -1;
  Session* next_waiter = nullptr;  ///< For that lock.
  WaitQueue released;

  /// Where its last row went.
  struct Target {
    std::int64_t block = -1;
    Buffer* buffer = nullptr;  ///< It may since hold another page.
  };
  std::vector<Target> targets;  ///< By table.
};

}  // namespace pgwhatif::sim
