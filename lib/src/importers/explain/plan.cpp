#include "importers/explain/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cctype>
#include <map>
#include <optional>

#include "importers/scan.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kLargestCount = 1e18;

/// The parts of the dotted name that `text` starts with, after any brackets and function names.
std::vector<std::string> leading_name(std::string_view text) {
  std::size_t start = 0;
  std::size_t end = 0;
  for (bool quoted = false; end < text.size(); ++end) {
    const auto byte = static_cast<unsigned char>(text[end]);
    quoted = quoted != (byte == '"');
    if (quoted || std::isalnum(byte) != 0 || byte >= 0x80 || contains("\"._", {&text[end], 1})) {
      continue;
    }
    if (byte != '(') break;
    start = end + 1;
  }
  std::vector<std::string> parts;
  if (start == end || std::isdigit(static_cast<unsigned char>(text[start])) != 0) return parts;
  for (const auto part : split_outside_quotes(text.substr(start, end - start), ".")) {
    parts.push_back(unquoted_name(part));
  }
  return parts;
}

std::optional<Comparison> read_comparison(std::string_view term) {
  const std::vector<std::string_view> words = split_outside_quotes(term, " ");
  const auto symbol = std::ranges::find_if(words, [](std::string_view word) {
    return word == "IS" || word.find_first_not_of("<>=!~@&?|%^#*") == std::string_view::npos;
  });
  const std::vector<std::string> column = leading_name(term);
  if (symbol == words.end() || symbol + 1 == words.end() || column.empty()) return std::nullopt;
  const std::string_view value = term.substr(symbol[1].data() - term.data());
  Comparison comparison{.column = column.back(),
                        .symbol = std::string(*symbol),
                        .value = std::string(value.substr(0, value.find_last_not_of(')') + 1))};
  if (const std::vector<std::string> outer = leading_name(value); outer.size() == 2) {
    comparison.outer_alias = outer[0];
    comparison.outer_column = outer[1];
  }
  return comparison;
}

/// Empty for a kind that takes any number.
std::optional<std::size_t> inputs_needed(NodeKind kind) {
  switch (kind) {
    case NodeKind::sequential_scan:
    case NodeKind::index_scan:
    case NodeKind::index_only_scan:
    case NodeKind::bitmap_index_scan:
      return 0;
    case NodeKind::bitmap_heap_scan:
    case NodeKind::hash_aggregate:
    case NodeKind::sort:
    case NodeKind::limit:
    case NodeKind::lock_rows:
    case NodeKind::gather:
    case NodeKind::insert:
    case NodeKind::blocking:
      return 1;
    case NodeKind::nested_loop:
    case NodeKind::hash_join:
    case NodeKind::merge_join:
      return 2;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::vector<const PlanNode*> PlanNode::inputs() const {
  std::vector<const PlanNode*> found;
  for (const PlanNode& child : children) {
    if (child.role == NodeRole::input) found.push_back(&child);
  }
  return found;
}

bool Plan::checks_foreign_key() const {
  return query.starts_with("SELECT 1 FROM ") && query.ends_with("FOR KEY SHARE OF x");
}

NodeKind kind_of_node(std::string_view label) {
  static const std::map<std::string_view, NodeKind> kNodeKinds = {
      {"Seq Scan", NodeKind::sequential_scan},
      {"Sample Scan", NodeKind::partial_scan},
      {"Tid Range Scan", NodeKind::partial_scan},
      {"Tid Scan", NodeKind::tid_scan},
      {"Index Scan", NodeKind::index_scan},
      {"Index Only Scan", NodeKind::index_only_scan},
      {"Bitmap Heap Scan", NodeKind::bitmap_heap_scan},
      {"Bitmap Index Scan", NodeKind::bitmap_index_scan},
      {"BitmapAnd", NodeKind::bitmap_and},
      {"BitmapOr", NodeKind::bitmap_or},
      {"CTE Scan", NodeKind::cte_scan},
      {"Result", NodeKind::function},
      {"ProjectSet", NodeKind::function},
      {"Function Scan", NodeKind::function},
      {"HashAggregate", NodeKind::hash_aggregate},
      {"MixedAggregate", NodeKind::hash_aggregate},
      {"Sort", NodeKind::sort},
      {"Limit", NodeKind::limit},
      {"LockRows", NodeKind::lock_rows},
      {"Append", NodeKind::append},
      {"Merge Append", NodeKind::append},
      {"Gather", NodeKind::gather},
      {"Gather Merge", NodeKind::gather},
      {"Insert", NodeKind::insert},
      {"Update", NodeKind::update},
      {"Delete", NodeKind::delete_},
      {"Merge", NodeKind::merge},
      {"Aggregate", NodeKind::blocking},
      {"Hash", NodeKind::blocking},
      {"Group", NodeKind::streaming},
      {"GroupAggregate", NodeKind::streaming},
      {"Incremental Sort", NodeKind::streaming},
      {"Materialize", NodeKind::streaming},
      {"Memoize", NodeKind::streaming},
      {"Named Tuplestore Scan", NodeKind::streaming},
      {"Recursive Union", NodeKind::streaming},
      {"Subquery Scan", NodeKind::streaming},
      {"Table Function Scan", NodeKind::streaming},
      {"Unique", NodeKind::streaming},
      {"Values Scan", NodeKind::streaming},
      {"WindowAgg", NodeKind::streaming},
      {"WorkTable Scan", NodeKind::streaming}};
  if (const auto found = kNodeKinds.find(label); found != kNodeKinds.end()) return found->second;
  if (label.starts_with("Nested Loop")) return NodeKind::nested_loop;
  if (label.starts_with("SetOp") || label.starts_with("HashSetOp")) return NodeKind::streaming;
  if (label.starts_with("Hash ") && label.ends_with(" Join")) return NodeKind::hash_join;
  if (label.starts_with("Merge ") && label.ends_with(" Join")) return NodeKind::merge_join;
  return NodeKind::unknown;
}

std::vector<std::string_view> split_outside_quotes(std::string_view text,
                                                   std::string_view separator) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  char quote_mark = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (quote_mark != 0) {
      if (text[at] == quote_mark) quote_mark = 0;
    } else if (text[at] == '"' || text[at] == '\'') {
      quote_mark = text[at];
    } else if (at >= start && text.substr(at).starts_with(separator)) {
      if (at > start) pieces.push_back(text.substr(start, at - start));
      start = at + separator.size();
    }
  }
  if (start < text.size()) pieces.push_back(text.substr(start));
  return pieces;
}

std::string unquoted_name(std::string_view name) {
  if (name.size() < 2 || !name.starts_with('"') || !name.ends_with('"')) return std::string(name);
  return boost::replace_all_copy(std::string(name.substr(1, name.size() - 2)), "\"\"", "\"");
}

std::vector<Comparison> read_index_condition(std::string_view text) {
  std::vector<Comparison> comparisons;
  for (const std::string_view term : split_outside_quotes(text, " AND ")) {
    if (auto comparison = read_comparison(term)) comparisons.push_back(std::move(*comparison));
  }
  return comparisons;
}

void check_plan(const PlanNode& node) {
  if (!node.executed) {
    throw InputError(
        "the plan has no actual rows; make it with EXPLAIN (ANALYZE, BUFFERS) or "
        "auto_explain.log_analyze, and do not wrap its lines");
  }
  const std::size_t inputs = node.inputs().size();
  const bool changes = node.kind >= NodeKind::insert && node.kind <= NodeKind::merge;
  const bool combines = node.kind == NodeKind::bitmap_and || node.kind == NodeKind::bitmap_or;
  if (inputs != inputs_needed(node.kind).value_or(inputs) ||
      (inputs == 0 && (changes || combines))) {
    throw InputError(
        fmt::format("{} has {} inputs, so the plan is cut short or has lost its indentation",
                    node.label, inputs));
  }
  if (node.relation.empty() && (changes || node.kind <= NodeKind::bitmap_heap_scan)) {
    throw InputError(node.label + " names no table");
  }
  for (const double count :
       {node.startup_cost, node.width, node.loops, node.rows, node.filtered, node.rechecked,
        node.searches, node.inserted, node.updated, node.deleted, node.conflicts, node.blocks,
        node.temporary_blocks, node.wal_bytes, node.pruned_partitions}) {
    if (count < 0 || count > kLargestCount) throw InputError("a count is out of range");
  }
  if (node.loops > 0 && node.loops < 1) throw InputError("a count of loops is below one");
  for (const PlanNode& child : node.children) check_plan(child);
}

}  // namespace pgwhatif::importers
