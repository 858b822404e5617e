#include "importers/snapshot/page_uses.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "access/operation.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

using enum OperationKind;
using enum Spread;

class UseCounter {
 public:
  UseCounter(const ObservedTables& tables, double buffer_pages)
      : tables_(tables), buffer_pages_(buffer_pages) {}

  void count(const Statement& statement, const Step& step) {
    if (step.table == nullptr) return;
    statement_ = &statement;
    const ObservedTable& table = *step.table;
    const Operation& operation = step.operation;
    const double runs = statement.calls * step.runs();
    const double rows = runs * step.rows();
    const double added = operation.kind == insert ? rows : rows * operation.new_share;
    writes_ = true;
    add_rows(table, added);
    writes_ = sim::changes_rows(operation.kind) || operation.lock != RowLock::none;
    if (operation.toast || operation.kind == delete_) {
      const double values = (rows - added) * table.options.toast.share;
      const auto width = static_cast<double>(table.options.toast.width.count);
      // Four chunks fill a page, and a value begins anywhere on one.
      add(table.counts.toast, keyed, values * (0.75 + width / kPageBytes));
      add(table.counts.toast_index, keyed, values);
    }
    if (operation.kind == sequential_scan) {
      const double pages =
          step.rows() > 1 ? step.rows() / table.rows_per_page() : table.counts.heap.pages;
      const bool ring = pages / table.options.partitions > buffer_pages_ / 4;
      if (step.rows() == 1) add(table.counts.heap, ring ? passing : scattered, runs * pages);
    }
    if (!step.searches()) return;
    search(step, runs, rows - added);
    if (sim::updates_rows(operation.kind)) add_entries(step, rows - added);
  }

  std::vector<PageUse> take() { return std::move(uses_); }

 private:
  void add(const Blocks& relation, Spread spread, double count) {
    if (count > 0) uses_.push_back({statement_, &relation, spread, writes_, count});
  }

  /// A search only reads its leaves, whatever becomes of the rows.
  void add_search(const Blocks& leaves, Spread spread, double count) {
    if (count > 0) uses_.push_back({statement_, &leaves, spread, false, count});
  }

  void add_lookups(const ObservedTable& table, std::size_t index, double count) {
    add(table.counts.heap, keyed, count);
    const bool in_order = table.options.indexes[index].order == IndexOrder::sequential;
    add_search(table.counts.indexes[index].blocks, in_order ? keyed : scattered, count);
  }

  void add_rows(const ObservedTable& table, double rows) {
    for (std::size_t at = 0; at < table.options.indexes.size(); ++at) {
      const IndexOptions& index = table.options.indexes[at];
      if (index.order != IndexOrder::random && !table.filled_anywhere.contains(at)) continue;
      add(table.counts.indexes[at].blocks, table.options.partitions > 1 ? newest : scattered,
          rows * index.inserted_share.value_or(1));
    }
    for (const ForeignKeyOptions& key : table.options.foreign_keys) {
      const auto parent = std::ranges::find(
          tables_, key.table, [](const ObservedTable& each) { return each.options.name; });
      const std::vector<IndexOptions>& indexes = parent->options.indexes;
      add_lookups(*parent,
                  std::ranges::find(indexes, key.index, &IndexOptions::name) - indexes.begin(),
                  rows);
    }
  }

  void search(const Step& step, double runs, double rows) {
    const ObservedTable& table = *step.table;
    const Operation& operation = step.operation;
    const IndexOptions& index = table.options.indexes[step.index];
    const Blocks& heap = table.counts.heap;
    const Blocks& leaves = table.counts.indexes[step.index].blocks;
    const bool follows_heat = operation.keys.distribution == KeyDistribution::uniform;
    const Spread own = follows_heat ? keyed : scattered;
    if (index.method == IndexMethod::brin) {
      add(heap, own, runs * index.pages_per_range + rows / table.rows_per_page());
      return;
    }
    const bool one_range = operation.kind == range_scan || operation.adjacent;
    const double searches = one_range ? runs : rows;
    const double further = std::max(rows - searches, 0.0);
    const double leaf_uses =
        searches + further * leaves.pages / std::max(table.counts.rows * index.row_share, 1.0);
    const double fetched = operation.fetch == RowFetch::index_only ? 0 : 1;
    if (operation.same_key || step.queued) {
      add(heap, repeated, searches);
      add_search(leaves, repeated, searches);
    } else if (index.order == IndexOrder::sequential && index.method == IndexMethod::btree) {
      add(heap, own, fetched * (std::min(searches, rows) + further / table.rows_per_page()));
      add_search(leaves, own, leaf_uses);
      if (operation.kind == upsert) add(heap, repeated, further);
      if (operation.kind == upsert) add_search(leaves, repeated, further);
    } else if (table.options.partitions > 1) {
      add(heap, own, fetched * rows);
      add_search(leaves, own, leaf_uses);
    } else {
      add(heap, keyed, fetched * rows);
      add_search(leaves, index.rows_per_value > 1 ? keyed : scattered, leaf_uses);
    }
  }

  /// An update that is not HOT adds an entry to every index.
  void add_entries(const Step& step, double rows) {
    const ObservedTable& table = *step.table;
    const TableCounts& counts = table.counts;
    const double changing = step.operation.changes_index.empty() ? 0 : step.operation.changes_share;
    const double moving = counts.updated_to_new_page.value_or(counts.updated - counts.updated_hot) /
                          std::max(counts.updated, 1.0);
    const double entries = rows * std::min(changing + (1 - changing) * moving, 1.0);
    for (std::size_t at = 0; at < counts.indexes.size(); ++at) {
      const IndexOptions& index = table.options.indexes[at];
      if (index.method != IndexMethod::btree) continue;
      // A serial key or a timestamp that changes moves to the right edge.
      if (index.order == IndexOrder::sequential && index.name == step.operation.changes_index)
        continue;
      const Spread own = index.order == IndexOrder::random ? scattered
                         : step.queued                     ? repeated
                                                           : keyed;
      add(counts.indexes[at].blocks, at == step.index ? repeated : own,
          entries * index.updated_share.value_or(1));
    }
  }

  const ObservedTables& tables_;
  double buffer_pages_;
  const Statement* statement_ = nullptr;
  bool writes_ = false;
  std::vector<PageUse> uses_;
};

/// Makes the misses that share an owner add up to `target(owner)`, unless that is negative.
void scale_to(std::vector<PageUse>& uses, auto PageUse::* owner, const auto& target) {
  std::map<const void*, double> sums;
  for (const PageUse& use : uses) sums[use.*owner] += use.misses;
  for (PageUse& use : uses) {
    const double wanted = target(use.*owner);
    if (wanted >= 0 && use.misses > 0) use.misses *= (wanted + 0.1) / sums[use.*owner];
  }
}

}  // namespace

std::vector<PageUse> page_uses(const Statements& statements, const ObservedTables& tables,
                               double buffer_pages) {
  UseCounter counter(tables, buffer_pages);
  for (const Statement& statement : statements) {
    for (const Step& step : statement.steps) counter.count(statement, step);
  }
  return counter.take();
}

void share_misses(std::vector<PageUse>& uses, const ObservedTables& tables,
                  double maintenance_reads) {
  const std::size_t clients = uses.size();
  const auto add_maintenance = [&](const Blocks& relation) {
    if (relation.reads <= 0 || maintenance_reads <= 0) return;
    // A VACUUM that has not finished could be on any table.
    const double likely = std::clamp(relation.maintenance, 0.02 * relation.reads, relation.reads);
    uses.push_back({.relation = &relation, .misses = likely});
  };
  for (const ObservedTable& table : tables) {
    const TableCounts& counts = table.counts;
    for (const Blocks* each : {&counts.heap, &counts.toast, &counts.toast_index})
      add_maintenance(*each);
    for (const IndexCounts& index : counts.indexes) add_maintenance(index.blocks);
  }
  for (int round = 0; round < 100; ++round) {
    scale_to(uses, &PageUse::statement, [&](const Statement* statement) {
      return statement == nullptr ? maintenance_reads : statement->misses * statement->calls;
    });
    scale_to(uses, &PageUse::relation, [](const Blocks* relation) { return relation->reads; });
  }
  uses.resize(clients);
}

}  // namespace pgwhatif::importers::snapshot
