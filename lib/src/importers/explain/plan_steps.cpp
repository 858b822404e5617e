#include "importers/explain/plan_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/page.hpp"
#include "importers/explain/plan_tables.hpp"
#include "importers/explain/scan_steps.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kSpilledRowOverhead = 16;

/// A count that includes the children's, without them.
double own_count(const PlanNode& node, double PlanNode::* count) {
  double own = node.*count;
  for (const PlanNode& child : node.children) own -= child.*count;
  return std::max(own, 0.0);
}

class StepFinder {
 public:
  explicit StepFinder(std::span<const TableOptions> tables) : tables_(tables) {}

  PlanSteps find(const PlanNode& root) {
    visit(root, {});
    // These come last, so that a nested loop's inner side follows the step that finds its rows.
    steps_.insert(steps_.end(), memory_steps_.begin(), memory_steps_.end());
    return std::move(found_);
  }

 private:
  void visit(const PlanNode& node, ScanContext context) {
    // A CTE is followed from its scan, so a chain of them is deeper than the tree.
    if (++context.depth > 3 * kMaxPlanDepth ||
        steps_.size() + memory_steps_.size() > kMaxPlanSteps) {
      throw InputError(fmt::format("a plan may make {} steps, {} levels deep at most",
                                   kMaxPlanSteps, kMaxPlanDepth));
    }
    const ScanContext apart{.stops = true, .depth = context.depth};
    const std::size_t first = steps_.size();
    for (const PlanNode& child : node.children) {
      if (child.role == NodeRole::cte) ctes_[child.cte] = &child;
      if (child.role == NodeRole::init_plan) visit(child, apart);
    }
    if (steps_.size() > first) context.after_init_plan = true;
    visit_inputs(node, context);
    for (const PlanNode& child : node.children) {
      ScanContext each_row = apart;
      each_row.repeated = steps_.size() > first;
      if (child.role == NodeRole::sub_plan) visit(child, each_row);
      // One that changes rows runs even if nothing reads it.
      if (child.role == NodeRole::cte) visit_cte(child.cte, {.depth = context.depth});
    }
  }

  void visit_cte(const std::string& name, const ScanContext& context) {
    if (const auto cte = ctes_.extract(name)) visit(*cte.mapped(), context);
  }

  void visit_inputs(const PlanNode& node, ScanContext context) {
    const std::vector<const PlanNode*> inputs = node.inputs();
    const std::size_t first = steps_.size();
    ScanContext whole = context;
    whole.stops = false;
    switch (node.kind) {
      case NodeKind::sequential_scan:
      case NodeKind::partial_scan:
      case NodeKind::tid_scan:
      case NodeKind::index_scan:
      case NodeKind::index_only_scan:
      case NodeKind::bitmap_heap_scan:
        if (const TableOptions* table = table_of(node)) add_scan(node, *table, context, steps_);
        return;
      case NodeKind::cte_scan:
        return visit_cte(node.relation, {.depth = context.depth});
      case NodeKind::nested_loop:
        visit(*inputs[0], context);
        context.repeated = context.repeated || steps_.size() > first;
        context.stops = true;
        return visit(*inputs[1], context);
      case NodeKind::hash_join:
        visit(*inputs[1], whole);
        visit(*inputs[0], context);
        return add_memory_step(OperationKind::hash, *inputs[1], inputs[1]->rows, inputs[0]);
      case NodeKind::hash_aggregate:
        visit(*inputs[0], whole);
        return add_memory_step(OperationKind::hash, node, node.rows + node.filtered, inputs[0]);
      case NodeKind::sort:
        visit(*inputs[0], whole);
        return add_memory_step(OperationKind::sort, node, node.top_n ? node.rows : inputs[0]->rows);
      case NodeKind::append:
        return visit_partitions(node, context);
      case NodeKind::lock_rows:
        visit(*inputs[0], context);
        return add_lock(node, first, context, steps_);
      case NodeKind::insert:
      case NodeKind::update:
      case NodeKind::delete_:
      case NodeKind::merge:
        visit_partitions(node, whole);
        if (const TableOptions* table = table_of(node)) add_change(node, *table, first, steps_);
        return;
      case NodeKind::gather:
        found_.parallel = true;
        context.gathers = node.loops;
        break;
      case NodeKind::limit:
      case NodeKind::merge_join:
        context.stops = true;
        break;
      case NodeKind::blocking:
        context = whole;
        break;
      case NodeKind::function:
        // Below an INSERT, a Result's blocks are those of a sequence.
        if (node.label != "Result" || context.depth == 1) {
          found_.function_blocks += own_count(node, &PlanNode::blocks);
        }
        break;
      case NodeKind::bitmap_index_scan:
      case NodeKind::bitmap_and:
      case NodeKind::bitmap_or:
      case NodeKind::unknown:
        found_.unknown_nodes.insert(node.label);
        break;
      case NodeKind::streaming:
        break;
    }
    for (const PlanNode* input : inputs) visit(*input, context);
    if (node.label != "Hash") add_spill(node, inputs.empty() ? node.rows : inputs[0]->rows);
  }

  /// Like scans of a table's partitions become one step.
  void visit_partitions(const PlanNode& node, const ScanContext& context) {
    const std::size_t first = steps_.size();
    for (const PlanNode* input : node.inputs()) {
      const std::size_t before = steps_.size();
      visit(*input, context);
      if (steps_.size() != before + 1 || steps_.back().table->partitions == 1) continue;
      const PlanStep step = steps_.back();
      const auto like =
          std::ranges::find(steps_.begin() + first, steps_.end(), step.shape(), &PlanStep::shape);
      if (like + 1 == steps_.end()) continue;
      StepTotals& totals = like->totals;
      const double runs = std::max(totals.runs, step.totals.runs);
      totals.add(step.totals);
      totals.runs = runs;
      totals.squares = totals.rows * totals.rows / std::max(runs, 1.0);
      steps_.pop_back();
    }
  }

  [[nodiscard]] const TableOptions* table_of(const PlanNode& node) const {
    const TableOptions* table = find_relation(tables_, node);
    if (table != nullptr || is_catalog(node)) return table;
    throw InputError(fmt::format(
        "the dataset has no table {}; a partition's name must start with that of a table that "
        "has `partitions`",
        node.relation));
  }

  void add_memory_step(OperationKind kind, const PlanNode& node, double rows,
                       const PlanNode* probe = nullptr) {
    PlanStep step{.operation = {.kind = kind, .step = StepLink::next},
                  .totals = totals_of(node.loops, rows)};
    if (node.width > 0) step.operation.width = {std::llround(std::clamp(node.width, 1.0, 1e6))};
    if (probe != nullptr) step.totals.probe_bytes = probe->rows * probe->width;
    memory_steps_.push_back(step);
  }

  /// An ordered-set aggregate, a window or a store of rows shows only the blocks that it wrote.
  void add_spill(const PlanNode& node, double rows) {
    const double bytes = own_count(node, &PlanNode::temporary_blocks) * sim::kPageSize;
    if (bytes == 0 || rows < 1) return;
    const double width = std::max(bytes / rows - kSpilledRowOverhead, 1.0);
    add_memory_step(OperationKind::sort, {.width = width, .loops = node.loops}, rows);
  }

  std::span<const TableOptions> tables_;
  PlanSteps found_;
  std::vector<PlanStep>& steps_ = found_.steps;
  std::vector<PlanStep> memory_steps_;
  std::map<std::string, const PlanNode*> ctes_;  ///< Those that have not run yet.
};

}  // namespace

void StepTotals::add(const StepTotals& other) {
  for (const auto total : {&StepTotals::runs, &StepTotals::visits, &StepTotals::rows,
                           &StepTotals::squares, &StepTotals::new_rows, &StepTotals::probe_bytes,
                           &StepTotals::plain_updates, &StepTotals::plain_wal_bytes}) {
    this->*total += other.*total;
  }
}

std::string PlanStep::shape() const {
  return fmt::format("{} {} {} {} {} {};", int(operation.kind), int(operation.step),
                     int(operation.fetch), int(operation.lock), operation.table, operation.index);
}

PlanSteps steps_of(const Plan& plan, std::span<const TableOptions> tables) try {
  return StepFinder(tables).find(plan.root);
} catch (const InputError& error) {
  throw InputError(fmt::format("line {}: {}", plan.line, error.what()));
}

}  // namespace pgwhatif::importers
