// A weighted mix of transactions, compiled from the operations of a resolved scenario.
#pragma once

#include <vector>

#include "access/statement.hpp"
#include "pgwhatif/options/host.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::sim {

struct TransactionType {
  double share = 0;
  std::vector<Statement> statements;
};

/// A node's demand on its table in a mean transaction of the mix.
struct NodeDemand : Demand {
  const Node* node = nullptr;
  double runs = 0;
};

/// In one run of the statement, into which they point.
std::vector<NodeDemand> demands_of(const Statement& statement, const TableShapes& tables);

struct Mix {
  std::vector<TransactionType> types;

  [[nodiscard]] int draw(Random& random) const;
  /// Of every node. They point into this mix.
  [[nodiscard]] std::vector<NodeDemand> demands(const TableShapes& tables) const;
  /// The statements that change rows, in the transactions that have any.
  [[nodiscard]] Mix writes() const;
  /// Takes in another mix, as `share` of all transactions.
  void blend(const Mix& other, double share);
};

Mix compile(const std::vector<TransactionOptions>& transactions, const TableShapes& tables);

/// CPU time before any node runs.
inline Duration cost_to_start(const Statement& statement, const CpuCosts& costs,
                              Protocol protocol) {
  Duration cost = costs.statement + statement.time;
  if (protocol == Protocol::simple && statement.tables_planned > 0) {
    cost += (statement.changes_rows ? costs.plan_write : costs.plan_read) +
            (statement.tables_planned - 1) * costs.plan_read;
  }
  return cost;
}

}  // namespace pgwhatif::sim
