#include "importers/script/script_plans.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "importers/explain/plan_tables.hpp"
#include "importers/script/script_expression.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

/// What a statement and its plan have in common.
struct Outline {
  std::string command{};  ///< "Select", "Insert" and so on.
  std::set<const TableOptions*> tables{};
  std::uint64_t fingerprint = 0;
};

struct Candidate : Outline {
  const ScriptCommand* statement = nullptr;
  bool opaque = false;  ///< A view or a function may use tables that it does not name.
};

std::optional<Candidate> candidate_of(const ScriptCommand& command,
                                      std::span<const TableOptions> tables) try {
  if (!command.name.empty()) return std::nullopt;
  const std::string sql = ScriptEvaluator::with_parameters(command.text);
  const JsonNode tree = parse_sql(sql);
  Candidate candidate{{.fingerprint = fingerprint_of(sql)}, &command};
  for (const std::string name : {"Select", "Insert", "Update", "Delete", "Merge"}) {
    if (tree[name + "Stmt"]) candidate.command = name;
  }
  if (candidate.command.empty()) return std::nullopt;
  candidate.opaque = !tree.find_all("FuncCall").empty();
  for (const JsonNode& name : tree.find_all("relname")) {
    const TableOptions* table = find_relation(tables, "", name.text());
    if (table != nullptr) candidate.tables.insert(table);
    candidate.opaque = candidate.opaque || table == nullptr;
  }
  return candidate;
} catch (const InputError&) {
  return std::nullopt;  // The script's reader reports it with its line, if it is ever run.
}

void collect_tables(const PlanNode& node, std::span<const TableOptions> tables, Outline& outline) {
  const bool changes = node.kind >= NodeKind::insert && node.kind <= NodeKind::merge;
  if (changes || node.kind <= NodeKind::bitmap_heap_scan) {
    if (const TableOptions* table = find_relation(tables, node)) outline.tables.insert(table);
  }
  for (const PlanNode& child : node.children) collect_tables(child, tables, outline);
}

Outline outline_of(const Plan& plan, std::span<const TableOptions> tables) {
  const bool changes = plan.root.kind >= NodeKind::insert && plan.root.kind <= NodeKind::merge;
  Outline outline{.command = changes ? plan.root.label : "Select", .fingerprint = plan.fingerprint};
  collect_tables(plan.root, tables, outline);
  return outline;
}

/// From 3 for the same text down to 0 for a plan that cannot be the statement's.
int fit(const Outline& plan, const Candidate& candidate) {
  if (plan.fingerprint != 0 && plan.fingerprint == candidate.fingerprint) return 3;
  if (plan.command != candidate.command) return 0;
  if (plan.tables == candidate.tables) return 2;
  // The planner leaves out a join that cannot matter.
  const bool fewer = !plan.tables.empty() && std::ranges::includes(candidate.tables, plan.tables);
  const bool more = candidate.opaque && std::ranges::includes(plan.tables, candidate.tables);
  return fewer || more ? 1 : 0;
}

}  // namespace

ScriptPlans match_plans(std::span<const ScriptCommand> commands, std::string_view text,
                        std::string_view file_name, std::span<const TableOptions> tables) try {
  const PlanFile file = read_plans(text);
  if (!file.faults.empty()) throw InputError(file.faults.front());
  std::vector<Candidate> candidates;
  for (const ScriptCommand& command : commands) {
    if (auto candidate = candidate_of(command, tables)) candidates.push_back(std::move(*candidate));
  }
  // A log has other clients' statements too, which only their text tells apart.
  const bool by_text = std::ranges::any_of(file.executions, [&](const Execution& execution) {
    const std::uint64_t fingerprint = execution.back().fingerprint;
    return fingerprint != 0 &&
           std::ranges::count(candidates, fingerprint, &Outline::fingerprint) > 0;
  });
  ScriptPlans plans;
  std::size_t next = 0;
  for (const Execution& execution : file.executions) {
    const Outline outline = outline_of(execution.back(), tables);
    std::size_t best = 0;
    int best_fit = by_text ? 2 : 0;
    const int least_fit = best_fit;
    for (std::size_t step = 0; step < candidates.size(); ++step) {
      const std::size_t at = (next + step) % candidates.size();
      if (const int own = fit(outline, candidates[at]); own > best_fit) {
        best = at;
        best_fit = own;
      }
    }
    if (best_fit > least_fit) {
      plans[candidates[best].statement].add(execution, tables);
      next = best + 1;
    } else if (!by_text) {
      PlannedStatement().add(execution, tables);  // A table that is missing is the likelier cause.
      throw InputError(
          fmt::format("line {}: no statement of the script fits this plan", execution.back().line));
    }
  }
  return plans;
} catch (const InputError& error) {
  const std::string_view cause = error.what();
  throw InputError(fmt::format("{}{} {}", file_name, cause.starts_with("line") ? "," : ":", cause));
}

}  // namespace pgwhatif::importers
