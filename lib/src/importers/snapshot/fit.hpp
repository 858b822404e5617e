// The steps from a server's counts to tables and transactions that behave like it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analytic/two_caches.hpp"
#include "importers/snapshot/activity.hpp"
#include "importers/snapshot/buffer_samples.hpp"
#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::importers::snapshot {

struct ObservedTable {
  TableOptions options{};
  TableCounts counts{};  ///< Its indexes are in the order of `options.indexes`.
  /// Indexes that follow the heap, as after a load in their order, but take new entries anywhere.
  std::set<std::size_t> filled_anywhere{};

  [[nodiscard]] double rows_per_page() const;
  /// The planner reads such a table from end to end, which costs about as much as a lookup.
  [[nodiscard]] bool tiny() const { return counts.heap.pages < 64; }
};
using ObservedTables = std::vector<ObservedTable>;

/// Gives each relation its real size and kind.
ObservedTable size_table(TableCounts counts);

struct Step {
  Operation operation{};
  ObservedTable* table = nullptr;
  std::size_t index = 0;
  bool queued = false;  ///< Its rows come from the head of a queue.

  /// In each partition that it visits.
  [[nodiscard]] double rows() const;
  void set_rows(double rows);
  /// How often a call of its statement runs it, in all partitions.
  [[nodiscard]] double runs() const;
  [[nodiscard]] bool searches() const;
  /// Descents of its index in a run.
  [[nodiscard]] double descents() const;
};

Step step_on(ObservedTable& table, OperationKind kind, double rows = 1, std::size_t index = 0);

struct Statement {
  std::vector<Step> steps{};
  double calls = 0;
  /// For one call: rows returned or changed, pages used, those of them not in shared buffers, and
  /// pages of temporary files. Negative: unknown.
  double rows = -1;
  double blocks = -1;
  double misses = -1;
  double temporary_blocks = 0;
  std::vector<ObservedTable*> named{};
  ObservedTable* locked = nullptr;  ///< By FOR UPDATE.
  std::set<std::string> planned_indexes{};

  /// As a further step, which runs `total` times in all calls.
  void add(Step step, double total);
  /// The pages of one call that its steps do not explain.
  [[nodiscard]] double spare_blocks() const;
};
using Statements = std::vector<Statement>;

/// The sum of `amount(step)` over all runs of the table's steps.
double total(const Statements& statements, const ObservedTable& table, const auto& amount) {
  double sum = 0;
  for (const Statement& statement : statements) {
    for (const Step& step : statement.steps) {
      if (step.table == &table) sum += statement.calls * step.runs() * std::invoke(amount, step);
    }
  }
  return sum;
}

/// The index's scans that no step or foreign key explains.
double spare_scans(const Statements& statements, const ObservedTables& tables,
                   const ObservedTable& table, std::size_t index);

/// A step for the table that drives each statement, and for those that it joins.
Statements read_statements(const std::vector<StatementCounts>& counted, ObservedTables& tables);

/// The declared foreign keys that were checked, or if none are declared, those that the counts
/// suggest.
void find_foreign_keys(Statements& statements, ObservedTables& tables, bool declared);

/// Adds the work that only the tables' counters show, and gives scans their lengths.
void add_unexplained(Statements& statements, ObservedTables& tables, double transactions);

void add_row_locks(Statements& statements);
void fit_index_changes(Statements& statements, const ObservedTable& table);
void fit_toast(Statements& statements, ObservedTable& table);
void fit_spills(Statements& statements, double files, double bytes, double work_mem);

struct WalCounts {
  double bytes = 0;
  double records = 0;
  double images = 0;
};
/// Gives updates the length that explains the WAL, where full-page images do not hide it.
void fit_changed_bytes(Statements& statements, const ObservedTables& tables, const WalCounts& wal,
                       double transactions);

using Group = std::vector<Statement*>;
/// Statements that were called equally often, give or take `slack`, are taken to run together.
/// Marks those that reuse a key.
std::vector<Group> group_statements(Statements& statements, double slack);

struct TransactionCounts {
  double all = 0;
  double rolled_back = 0;
  double begins = 0;  ///< Zero: none, or unknown.
};
/// Transactions that make each statement as often as it was seen.
std::vector<TransactionOptions> build_transactions(const std::vector<Group>& groups,
                                                   const TransactionCounts& counts);

struct BufferFacts {
  double pages = 0;
  double seconds = 0;            ///< Between the snapshots.
  double maintenance_reads = 0;  ///< The misses that were VACUUM's and ANALYZE's.
  BufferSamples samples{};
};

struct Popularity {
  std::vector<analytic::PageClass> classes{};  ///< Of all relations.
  std::map<const Blocks*, double> client_misses{};
  std::set<const Blocks*> sampled{};  ///< The heaps and indexes whose heat the samples gave.
};

/// Gives each relation the heat that its samples show, or that explains its misses in the buffers.
Popularity fit_skew(Statements& statements, ObservedTables& tables, const BufferFacts& buffers);

/// What the server did that the scenario leaves out, and what makes the figures doubtful.
std::vector<std::string> find_gaps(const Counters& server, const ObservedTables& tables,
                                   bool rate_known);

struct TableAge {
  std::string table{};
  double hot_share = 0;      ///< Of the updates that change no indexed column.
  double prior_updates = 0;  ///< On all tables, before the first snapshot.
  bool settled = false;
};

/// Of the largest table that takes many updates, if there is one.
std::optional<TableAge> estimate_age(const Statements& statements, const ObservedTables& tables);

}  // namespace pgwhatif::importers::snapshot
