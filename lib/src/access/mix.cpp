#include "access/mix.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

void add_demands(const std::vector<Node>& nodes, double runs, const TableShapes& tables,
                 std::vector<NodeDemand>& demands) {
  for (const Node& node : nodes) {
    Demand demand = std::visit(
        [&](const auto& access) { return demand_of(access, tables[node.table]); }, node.access);
    for (double* part : {&demand.rows, &demand.new_rows, &demand.heap_pages, &demand.searches})
      *part *= runs * node.times;
    demands.push_back({demand, &node, runs * node.times});
    add_demands(node.each_row, demand.rows, tables, demands);
    add_demands(node.each_old_row, demand.rows - demand.new_rows, tables, demands);
    add_demands(node.each_new_row, demand.new_rows, tables, demands);
  }
}

}  // namespace

std::vector<NodeDemand> demands_of(const Statement& statement, const TableShapes& tables) {
  std::vector<NodeDemand> all;
  add_demands(statement.nodes, 1, tables, all);
  return all;
}

int Mix::draw(Random& random) const {
  if (types.size() == 1) return 0;
  double left = random.uniform();
  int type = 0;
  while (type + 1 < std::ssize(types) && left >= types[type].share) left -= types[type++].share;
  return type;
}

std::vector<NodeDemand> Mix::demands(const TableShapes& tables) const {
  std::vector<NodeDemand> all;
  for (const TransactionType& type : types) {
    for (const Statement& statement : type.statements) {
      add_demands(statement.nodes, type.share, tables, all);
    }
  }
  return all;
}

Mix Mix::writes() const {
  Mix kept;
  double total = 0;
  for (TransactionType type : types) {
    std::erase_if(type.statements, [](const Statement& each) { return !each.changes_rows; });
    if (type.statements.empty() || type.share == 0) continue;
    total += type.share;
    kept.types.push_back(std::move(type));
  }
  for (TransactionType& type : kept.types) type.share /= total;
  return kept;
}

void Mix::blend(const Mix& other, double share) {
  for (TransactionType& type : types) type.share *= 1 - share;
  for (const TransactionType& type : other.types) {
    types.push_back({type.share * share, type.statements});
  }
}

}  // namespace pgwhatif::sim
