// The steps from two snapshots of a server's statistics to tables and transactions.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importers/json_node.hpp"
#include "pgwhatif/options/dataset.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::importers {

inline constexpr double kPageBytes = 8192;

/// The same object in both snapshots.
struct Counters {
  JsonNode before{};
  JsonNode after{};

  Counters operator[](std::string_view key) const { return {before[key], after[key]}; }
  [[nodiscard]] double rise(std::string_view key) const {
    return after[key].number() - before[key].number();
  }
  [[nodiscard]] double pages() const { return after["bytes"].number() / kPageBytes; }
  /// The items of a list, paired by their member `id`.
  [[nodiscard]] std::vector<Counters> items(std::string_view id) const;
};

struct ObservedTable {
  TableOptions options{};
  Counters counters{};
  std::vector<Counters> indexes{};  ///< In the order of `options.indexes`.
};

/// The tables that were used, largest first.
std::vector<ObservedTable> observe_tables(const Counters& tables);
/// For a table that holds `rows` in `pages`.
Bytes row_width_for(double rows, double pages, int fillfactor);
/// For an index that holds `rows` in `pages`. `key_width` is zero if unknown.
IndexOptions index_for(double rows, double pages, double key_width, int fillfactor);

struct Statement {
  Operation operation{};
  double calls = 0;
  ObservedTable* table = nullptr;
  std::size_t index = 0;
  /// Pages that one call used, and those of them not in shared buffers. Negative: unknown.
  double blocks = -1;
  double misses = -1;
};

struct Statements {
  std::vector<Statement> list{};
  double begins = -1;  ///< Explicit transactions. Negative: unknown.
};

/// From pg_stat_statements, then from the tables' counters for the work that it does not show.
/// Corrects an index's order where its scans reveal it.
Statements observe_statements(const Counters& statements, std::vector<ObservedTable>& tables,
                              double commits, double seconds);

/// Statements that were called equally often, give or take `slack`, are taken to run together.
/// Marks those that reuse a key.
std::vector<std::vector<Statement*>> group_statements(std::vector<Statement>& statements,
                                                      double slack);

/// Transactions that make each statement as often as it was seen.
std::vector<TransactionOptions> build_transactions(
    const std::vector<std::vector<Statement*>>& groups, double commits, double begins);

/// Gives each table's statements the keys, and its indexes the order, that explain its misses in
/// shared buffers.
void fit_skew(std::vector<Statement>& statements, std::vector<ObservedTable>& tables,
              double buffer_pages);

/// What the server did that the scenario leaves out, and what makes the figures doubtful.
std::vector<std::string> find_gaps(const Counters& server,
                                   const std::vector<ObservedTable>& tables);

struct TableAge {
  std::string table{};
  double hot_share = 0;      ///< Of the updates that change no indexed column.
  double prior_updates = 0;  ///< On all tables, before the first snapshot.
  bool settled = false;
};

/// Of the largest table that takes many updates, if there is one.
std::optional<TableAge> estimate_age(const std::vector<Statement>& statements,
                                     const std::vector<ObservedTable>& tables);

/// How many draws it takes until a further one finds its page already drawn with this probability.
double draws_to_cover(const KeyOptions& keys, double pages, double probability);

}  // namespace pgwhatif::importers
