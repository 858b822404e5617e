#include "workload/mix.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

bool touches_table(OperationKind kind) { return kind < OperationKind::begin; }

int index_named(const TableOptions& table, const std::string& name) {
  for (int index = 0; index < std::ssize(table.indexes); ++index) {
    if (table.indexes[index].name == name) return index;
  }
  return RowAccess::kNoIndex;
}

RowAccess access_for(const Operation& operation, const TableOptions& table) {
  RowAccess access;
  if (operation.kind == OperationKind::update) access.change = RowChange::update;
  if (operation.kind == OperationKind::upsert) access.change = RowChange::upsert;
  if (operation.kind == OperationKind::delete_) access.change = RowChange::remove;
  if (!operation.index.empty()) access.index = index_named(table, operation.index);
  if (!operation.changes_index.empty()) {
    access.changed_index = index_named(table, operation.changes_index);
  }
  return access;
}

Step make_step(Host& host, const Operation& operation, Protocol protocol) {
  const CpuCosts& costs = host.setup().host.cpu;
  Table* table = touches_table(operation.kind) ? &host.table(operation.table) : nullptr;
  Step step{.operation = operation,
            .keys = Keys(operation.keys, table != nullptr ? table->options().rows : 0),
            .table = table,
            .base_cost = costs.statement + operation.time};
  if (table == nullptr) return step;
  step.access = access_for(operation, table->options());
  if (protocol == Protocol::simple) {
    step.base_cost += changes_rows(operation.kind) ? costs.plan_write : costs.plan_read;
  }
  return step;
}

std::vector<Step> make_steps(Host& host, const TransactionOptions& transaction, Protocol protocol) {
  std::vector<Operation> operations = transaction.operations;
  if (!transaction.autocommit && operations.size() > 1) {
    if (operations.front().kind != OperationKind::begin) {
      operations.insert(operations.begin(), {.kind = OperationKind::begin});
    }
    if (operations.back().kind != OperationKind::commit) {
      operations.push_back({.kind = OperationKind::commit});
    }
  }
  std::vector<Step> steps;
  for (const Operation& operation : operations) {
    Step step = make_step(host, operation, protocol);
    for (int earlier = 0; operation.same_key && earlier < std::ssize(steps); ++earlier) {
      const Step& other = steps[earlier];
      if (other.table == step.table && other.operation.kind != OperationKind::sequential_scan) {
        step.key_from = earlier;
      }
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace

bool changes_rows(OperationKind kind) {
  return kind >= OperationKind::update && kind <= OperationKind::delete_;
}

Mix::Mix(Host& host, const std::vector<TransactionOptions>& transactions, Protocol protocol) {
  double total = 0;
  for (const TransactionOptions& transaction : transactions) total += transaction.weight;
  for (const TransactionOptions& transaction : transactions) {
    types_.push_back({transaction.weight / total, make_steps(host, transaction, protocol)});
  }
}

int Mix::draw(Random& random) const {
  if (types_.size() == 1) return 0;
  double left = random.uniform();
  int type = 0;
  while (type + 1 < std::ssize(types_) && left >= types_[type].share) left -= types_[type++].share;
  return type;
}

}  // namespace pgwhatif::sim
