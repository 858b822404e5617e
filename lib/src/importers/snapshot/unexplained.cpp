// The tables count work that no statement's text shows: in functions, triggers and subqueries, or
// all of it without pg_stat_statements. It goes to the statements that have blocks to spare.
#include <algorithm>
#include <cmath>

#include "importers/draft.hpp"
#include "importers/snapshot/fit.hpp"

namespace pgwhatif::importers::snapshot {
namespace {

using enum OperationKind;

constexpr double kLag = 0.1;  // Counts that differ by less than this share are taken to agree.
constexpr std::size_t kMostHosts = 3;

/// Makes `step` run `count` times in all: within statements, or else as one of its own.
void place(Statements& statements, const Step& step, double count) {
  if (count < 5) return;
  std::vector<std::pair<double, Statement*>> hosts;
  for (const bool must_name : {true, false}) {
    for (Statement& statement : statements) {
      const double spare = statement.spare_blocks();
      const bool names = std::ranges::count(statement.named, step.table) > 0;
      if ((names || !must_name) && spare > 0.3 * statement.blocks &&
          spare * statement.calls > count) {
        hosts.emplace_back(spare * statement.calls, &statement);
      }
    }
    if (!hosts.empty()) break;
  }
  if (hosts.empty()) {
    statements.push_back({.steps = {step}, .calls = count});
    return;
  }
  std::ranges::stable_sort(hosts, std::greater(), [](const auto& host) { return host.first; });
  hosts.resize(std::min(hosts.size(), kMostHosts));
  double sum = 0;
  for (const auto& [spare, host] : hosts) sum += spare;
  for (const auto& [spare, host] : hosts) host->add(step, count * spare / sum);
}

double rows_of(const Statements& statements, const ObservedTable& table, OperationKind kind) {
  return total(statements, table,
               [&](const Step& step) { return step.operation.kind == kind ? step.rows() : 0; });
}

double beyond(double seen, double explained) {
  return seen - explained > kLag * seen ? seen - explained : 0;
}

void add_writes(Statements& statements, const ObservedTables& tables, ObservedTable& table,
                double transactions) {
  const TableCounts& counts = table.counts;
  const double upserts = rows_of(statements, table, upsert);
  const double inserts = rows_of(statements, table, insert);
  const double fresh = std::clamp(counts.inserted - inserts, 0.0, upserts);
  for (Statement& statement : statements) {
    for (Step& step : statement.steps) {
      if (step.table != &table || step.operation.kind != upsert) continue;
      step.operation.new_share = std::round(1000 * fresh / upserts) / 1000;
    }
  }
  place(statements, step_on(table, insert), beyond(counts.inserted, inserts + fresh));
  const double updates = rows_of(statements, table, update) + upserts - fresh;
  for (const auto& [kind, rows] :
       {std::pair(update, beyond(counts.updated, updates)),
        std::pair(delete_, beyond(counts.deleted, rows_of(statements, table, delete_)))}) {
    std::optional<std::size_t> index;
    double scans = 0;
    for (std::size_t at = 0; at < counts.indexes.size(); ++at) {
      const double spare = spare_scans(statements, tables, table, at);
      if (!counts.indexes[at].is("btree") || (index && spare <= scans)) continue;
      index = at;
      scans = spare;
    }
    if (!index || rows == 0) continue;
    // More rows than scans were changed in ranges, of which a transaction seldom has several.
    const double runs = scans >= 5 && rows > 1.5 * scans ? std::min(scans, transactions) : rows;
    Step step = step_on(table, kind, rows / runs, *index);
    step.operation.adjacent = step.rows() > 1;
    place(statements, step, runs);
  }
}

std::vector<Step*> ranges_on(Statements& statements, const ObservedTable& table,
                             std::size_t index) {
  std::vector<Step*> ranges;
  for (Statement& statement : statements) {
    for (Step& step : statement.steps) {
      if (step.table == &table && step.index == index && step.operation.kind == range_scan &&
          !step.queued) {
        ranges.push_back(&step);
      }
    }
  }
  return ranges;
}

/// Entries include those of dead rows, and for BRIN are ten for each page. Rows fetched leave out
/// bitmap and index-only scans.
double rows_found(const ObservedTable& table, const IndexCounts& index) {
  if (index.is("brin")) {
    return std::min(table.counts.bitmap_rows, index.entries / 10 * table.rows_per_page());
  }
  return index.fetched > 0.3 * index.entries ? index.fetched : index.entries;
}

/// A statement that cannot rule out all partitions but one scans the index of each.
void spread_over_partitions(Statements& statements, const ObservedTable& table, std::size_t index,
                            double spare) {
  const double scans = table.counts.indexes[index].scans;
  if (table.options.partitions <= 1 || spare >= scans) return;
  const double visited =
      std::min(std::round(scans / (scans - spare)), std::ceil(table.options.partitions));
  if (visited < 2) return;
  for (Step* step : ranges_on(statements, table, index)) {
    step->operation.partitions = std::llround(visited);
    step->set_rows(step->rows() / visited);
  }
}

/// The table's heat is that of its most scanned indexes. A report's may visit other partitions.
void aim_rare_scans(Statements& statements, const ObservedTable& table, std::size_t index) {
  const IndexCounts& counts = table.counts.indexes[index];
  double all = 0;
  for (const IndexCounts& each : table.counts.indexes) all += each.scans;
  if (table.options.partitions <= 1 || counts.scans < 5 || counts.scans > 0.1 * all) return;
  for (Step* step : ranges_on(statements, table, index)) {
    step->operation.keys = {.distribution = KeyDistribution::recent,
                            .hot_rows = 0.5,
                            .hot_share = significant(counts.newer_scans / counts.scans, 2)};
  }
}

/// An aggregate returns one row however many it reads, so lengths come from the index's counters.
void size_ranges(Statements& statements, const ObservedTable& table, std::size_t index) {
  const IndexCounts& counts = table.counts.indexes[index];
  const std::vector<Step*> ranges = ranges_on(statements, table, index);
  const double spare = rows_found(table, counts) - total(statements, table, [&](const Step& step) {
                         return step.searches() && step.index == index ? step.rows() : 0;
                       });
  std::vector<Step*> stretched = ranges;
  std::erase_if(stretched, [](const Step* step) { return step->rows() != 1; });
  if (stretched.empty() || spare < 0) stretched = ranges;
  const double rows = total(statements, table, [&](const Step& step) {
    return std::ranges::count(stretched, &step) > 0 ? step.rows() : 0;
  });
  if (counts.scans == 0 || rows == 0) return;
  for (Step* step : stretched) step->set_rows(step->rows() * std::max(1 + spare / rows, 0.1));
  if (!counts.is("btree") || counts.fetched > 0.3 * counts.entries) return;
  const bool bitmap = table.counts.bitmap_rows > 0.3 * counts.entries;
  for (Step* step : ranges)
    step->operation.fetch = bitmap ? RowFetch::bitmap : RowFetch::index_only;
}

void add_reads(Statements& statements, const ObservedTables& tables, ObservedTable& table,
               std::size_t index) {
  const IndexCounts& counts = table.counts.indexes[index];
  spread_over_partitions(statements, table, index, spare_scans(statements, tables, table, index));
  const double scans = spare_scans(statements, tables, table, index);
  if (scans > kLag * counts.scans) {
    const double rows = rows_found(table, counts) - total(statements, table, [&](const Step& step) {
                          return step.searches() && step.index == index ? step.rows() : 0;
                        });
    const bool ranges = !counts.is("btree") || !counts.definition["unique"].is_true() ||
                        (rows >= 2 * scans && ranges_on(statements, table, index).empty());
    place(statements, step_on(table, ranges ? range_scan : lookup, 1, index), scans);
  }
  size_ranges(statements, table, index);
  aim_rare_scans(statements, table, index);
}

void add_sequential_scans(Statements& statements, ObservedTable& table) {
  const TableCounts& counts = table.counts;
  const double scans =
      beyond(counts.sequential_scans, total(statements, table, [&](const Step& step) {
               return table.tiny() && step.searches() ? 1 : 0;
             }));
  if (scans == 0) return;
  // Each partition counts its own scan, and one under a LIMIT stops early.
  const double rows = counts.sequential_rows / counts.sequential_scans;
  const double share = rows / std::max(counts.rows, 1.0);
  const bool stops = counts.partitions.empty() && share < 0.5;
  place(statements, step_on(table, sequential_scan, stops ? std::max(std::round(rows), 2.0) : 1),
        stops ? scans : scans * std::min(share, 1.0));
}

/// A long scan that touches few pages follows the order of the heap.
void find_ordered_indexes(const Statements& statements) {
  for (const Statement& statement : statements) {
    for (const Step& step : statement.steps) {
      if (step.operation.kind != range_scan || step.operation.fetch == RowFetch::index_only)
        continue;
      IndexOptions& index = step.table->options.indexes[step.index];
      if (index.method == IndexMethod::btree && step.rows() >= 10 && statement.blocks > 0 &&
          statement.blocks < step.runs() * (4 + 0.3 * step.rows())) {
        index.order = IndexOrder::sequential;
      }
    }
  }
}

}  // namespace

void add_unexplained(Statements& statements, ObservedTables& tables, double transactions) {
  for (ObservedTable& table : tables) add_writes(statements, tables, table, transactions);
  for (ObservedTable& table : tables) {
    for (std::size_t index = 0; index < table.counts.indexes.size(); ++index) {
      add_reads(statements, tables, table, index);
    }
    add_sequential_scans(statements, table);
  }
  find_ordered_indexes(statements);
  for (Statement& statement : statements) {
    if (statement.steps.empty()) statement.steps.push_back({.operation = {.kind = compute}});
  }
}

}  // namespace pgwhatif::importers::snapshot
