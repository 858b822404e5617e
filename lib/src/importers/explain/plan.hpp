// An executed plan, whichever form it was printed in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importers/json_node.hpp"

namespace pgwhatif::importers {

constexpr std::size_t kMaxPlanDepth = 100;
constexpr std::size_t kMaxPlanNodes = 500'000;  ///< In one file.

enum class NodeKind : std::uint8_t {
  sequential_scan,
  partial_scan,  ///< Of a sample, or of a range of pages.
  tid_scan,
  index_scan,
  index_only_scan,
  bitmap_heap_scan,
  bitmap_index_scan,
  bitmap_and,
  bitmap_or,
  cte_scan,
  function,  ///< May call functions, whose statements have plans of their own.
  nested_loop,
  hash_join,
  merge_join,
  hash_aggregate,
  sort,
  limit,
  lock_rows,
  append,
  gather,
  insert,
  update,
  delete_,
  merge,
  streaming,  ///< Touches no table, and reads its input only as far as it is asked to.
  blocking,   ///< Touches no table, and reads all of its input.
  unknown,
};

/// What a node is to its parent.
enum class NodeRole : std::uint8_t { input, init_plan, sub_plan, cte };

/// One term of an index condition. `value` may be private, and is never written out.
struct Comparison {
  std::string column{};
  std::string symbol{};
  std::string value{};
  std::string outer_alias{};  ///< Both are set if the value is a column of another relation.
  std::string outer_column{};
};

/// Counts are totals over all loops, and those of blocks and WAL include the children's.
struct PlanNode {
  std::string label{};  ///< As the text form prints it: "Hash Left Join".
  NodeKind kind = NodeKind::unknown;
  NodeRole role = NodeRole::input;
  std::string cte{};  ///< The one that it computes.
  std::string schema{}, relation{}, alias{}, index{};
  std::vector<Comparison> condition{};
  bool executed = false;  ///< The plan was made with ANALYZE.
  bool parallel = false;
  bool backward = false;
  bool top_n = false;
  std::string on_conflict{};  ///< "UPDATE" or "NOTHING". `index` is then the arbiter.
  double startup_cost = 0, width = 0;
  double loops = 0, rows = 0, filtered = 0, rechecked = 0, searches = 0;
  double inserted = 0, updated = 0, deleted = 0, conflicts = 0;
  double blocks = 0, lossy_blocks = 0, temporary_blocks = 0;
  double wal_records = 0, wal_images = 0, wal_bytes = 0;
  double pruned_partitions = 0;
  std::vector<PlanNode> children{};

  [[nodiscard]] std::vector<const PlanNode*> inputs() const;
};

struct Trigger {
  std::string name{};
  bool of_constraint = false;
};

struct Plan {
  int line = 0;
  PlanNode root{};
  std::vector<Trigger> triggers{};
  std::string query{};            ///< Only a log has it.
  std::uint64_t fingerprint = 0;  ///< Of `query`.

  /// Whether this is the query with which the server checks a foreign key.
  [[nodiscard]] bool checks_foreign_key() const;
};

/// One statement of a client: the plans of what its functions and triggers ran, and last its own.
using Execution = std::vector<Plan>;

struct PlanFile {
  std::vector<Execution> executions{};
  std::vector<std::string> faults{};    ///< "line 3: CAUSE" for each plan that could not be read.
  std::optional<double> shortest_ms{};  ///< Of the durations in a log.
};

/// EXPLAIN's output or an auto_explain log. Throws an InputError only past the limit of size.
PlanFile read_plans(std::string_view text);

// The parts of read_plans().

/// The plans in these lines, the first of which has the number `first_line`.
void read_text_plans(const std::vector<std::string_view>& lines, int first_line,
                     std::vector<Plan>& plans, std::vector<std::string>& faults);
/// Throws an InputError for a plan that cannot be used.
Plan read_json_plan(const JsonNode& document);

NodeKind kind_of_node(std::string_view label);
std::vector<Comparison> read_index_condition(std::string_view text);
/// The words of `text` between separators that are not in quotes.
std::vector<std::string_view> split_outside_quotes(std::string_view text,
                                                   std::string_view separator);
std::string unquoted_name(std::string_view name);
/// Refuses a tree that was not executed or that PostgreSQL cannot have made.
void check_plan(const PlanNode& node);

}  // namespace pgwhatif::importers
