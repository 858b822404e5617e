// The lock that a maintenance command holds on its table. Left out: its own wait for the lock.
#pragma once

#include <algorithm>

#include "access/statement.hpp"
#include "engine/waiting.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

class TableLock {
 public:
  enum class Blocks : std::uint8_t { nothing, writes, everything };

  void take(int table, Blocks blocks) {
    table_ = table;
    blocks_ = blocks;
  }
  void release() {
    blocks_ = Blocks::nothing;
    waiters_.wake_all();
  }

  [[nodiscard]] bool stops(const Statement& statement) const {
    return blocks_ != Blocks::nothing &&
           (blocks_ == Blocks::everything || statement.changes_rows) && is_used_by(statement.nodes);
  }
  Task<> wait(Backend& backend) {
    co_await backend.compute();
    const auto waiting = backend.waiting_for(WaitEvent::table_lock);
    while (blocks_ != Blocks::nothing) co_await waiters_.wait(backend);
  }

 private:
  [[nodiscard]] bool is_used_by(const std::vector<Node>& nodes) const {
    return std::ranges::any_of(nodes, [this](const Node& node) {
      const bool on_a_table = !std::holds_alternative<Compute>(node.access) &&
                              !std::holds_alternative<WorkArea>(node.access);
      // A foreign key's check locks a row, which only the strongest lock forbids.
      return (on_a_table && node.table == table_) || is_used_by(node.each_row) ||
             (blocks_ == Blocks::everything && is_used_by(node.each_new_row));
    });
  }

  int table_ = 0;
  Blocks blocks_ = Blocks::nothing;
  WaitQueue waiters_;
};

}  // namespace pgwhatif::sim
