// A foreign key shows as a scan of the parent's unique index for each row that is inserted.
#include <algorithm>
#include <cmath>

#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

constexpr std::size_t kMostChildren = 12;

bool declares(const ObservedTable& child, const IndexCounts& index) {
  return std::ranges::any_of(child.counts.definition["foreign_keys"].items(), [&](const auto& key) {
    return std::ranges::count(index.blocks.files, key["index"].text(), &Blocks::File::id) > 0;
  });
}

/// Whether its inserts use enough pages that nothing explains.
bool could_check(const Statements& statements, const ObservedTable& child) {
  double spare = 0;
  for (const Statement& statement : statements) {
    if (!statement.steps.empty() && statement.steps[0].table == &child &&
        statement.steps[0].operation.kind == OperationKind::insert) {
      spare += statement.calls * statement.spare_blocks();
    }
  }
  return spare > 2.5 * child.counts.inserted;
}

/// The children whose inserts add up best to `scans`, if within `tolerance`.
std::vector<ObservedTable*> adding_up(std::vector<ObservedTable*> children, double scans,
                                      double tolerance) {
  std::ranges::stable_sort(children, std::greater(),
                           [](const ObservedTable* child) { return child->counts.inserted; });
  children.resize(std::min(children.size(), kMostChildren));
  std::vector<ObservedTable*> best;
  for (unsigned subset = 1; subset < 1U << children.size(); ++subset) {
    std::vector<ObservedTable*> chosen;
    double sum = 0;
    for (std::size_t at = 0; at < children.size(); ++at) {
      if ((subset >> at & 1U) == 0) continue;
      chosen.push_back(children[at]);
      sum += children[at]->counts.inserted;
    }
    if (std::abs(sum - scans) >= tolerance) continue;
    tolerance = std::abs(sum - scans);
    best = std::move(chosen);
  }
  return best;
}

}  // namespace

void find_foreign_keys(Statements& statements, ObservedTables& tables, bool declared) {
  for (const ObservedTable& parent : tables) {
    for (std::size_t at = 0; at < parent.counts.indexes.size(); ++at) {
      const IndexCounts& index = parent.counts.indexes[at];
      if (!index.definition["unique"].is_true() || !index.is("btree")) continue;
      const double spare = spare_scans(statements, tables, parent, at);
      if (!declared && spare < 0.05 * index.scans + 5) continue;
      std::vector<ObservedTable*> children;
      for (ObservedTable& child : tables) {
        // A column that is null is not checked.
        const bool checked = parent.tiny() || index.scans > 0.5 * child.counts.inserted;
        if (child.counts.inserted > 0 &&
            (declared ? checked && declares(child, index) : could_check(statements, child))) {
          children.push_back(&child);
        }
      }
      if (!declared) children = adding_up(children, spare, 0.15 * spare + 0.02 * index.scans);
      for (ObservedTable* child : children) {
        child->options.foreign_keys.push_back({.table = parent.options.name, .index = index.name});
      }
    }
  }
}

}  // namespace pgwhatif::importers::snapshot
