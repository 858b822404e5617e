// EXPLAIN's text form, in which indentation makes the tree.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <utility>

#include "importers/explain/plan.hpp"
#include "importers/scan.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// Where a node's figures begin.
std::size_t figures_at(std::string_view line) {
  return std::min({line.find(" (cost="), line.find(" (actual time="), line.find(" (actual rows="),
                   line.find(" (never executed)")});
}

/// "Index Scan Backward using i on s.t a", without its figures.
PlanNode read_heading(std::string_view heading) {
  PlanNode node;
  const std::vector<std::string_view> words = split_outside_quotes(heading, " ");
  std::vector<std::string> label;
  auto word = words.begin();
  for (; word != words.end() && *word != "on" && *word != "using"; ++word) {
    node.parallel = node.parallel || *word == "Parallel";
    node.backward = node.backward || *word == "Backward";
    if (!contains(" Parallel Backward Async Partial Finalize ", fmt::format(" {} ", *word))) {
      label.emplace_back(*word);
    }
  }
  node.label = join(label, " ");
  node.kind = kind_of_node(node.label);
  if (words.end() - word > 1 && *word == "using") {
    node.index = unquoted_name(word[1]);
    word += 2;
  }
  if (words.end() - word < 2) return node;
  const std::vector<std::string_view> name = split_outside_quotes(word[1], ".");
  if (name.empty()) return node;
  if (name.size() > 1) node.schema = unquoted_name(name.front());
  node.relation = unquoted_name(name.back());
  node.alias = words.end() - word > 2 ? unquoted_name(word[2]) : node.relation;
  if (node.kind == NodeKind::bitmap_index_scan) node.index = std::exchange(node.relation, "");
  return node;
}

/// The number after `marker`, or zero without one.
double figure(std::string_view text, std::string_view marker) {
  const std::optional<double> number = number_after(text, marker);
  if (!number && contains(text, marker)) {
    throw InputError(fmt::format("{} has no count after it", quote(marker)));
  }
  return number.value_or(0);
}

PlanNode read_node_line(std::string_view line) {
  const std::size_t start = std::min(figures_at(line), line.size());
  PlanNode node = read_heading(line.substr(0, start));
  const std::string_view figures = line.substr(start);
  if (const auto cost = text_after(figures, "(cost=")) {
    node.startup_cost = read_number(cost->substr(0, cost->find(".."))).value_or(0);
  }
  node.width = figure(figures, "width=");
  const std::string_view actual = text_after(figures, "(actual ").value_or("");
  node.executed = contains(actual, "loops=") || contains(figures, "(never executed)");
  node.loops = figure(actual, "loops=");
  node.rows = figure(actual, "rows=") * node.loops;
  return node;
}

void read_buffers(std::string_view text, PlanNode& node) {
  for (const std::string_view part : split(text, ',')) {
    if (contains(part, "shared")) node.blocks = figure(part, "hit=") + figure(part, "read=");
    if (contains(part, "temp")) node.temporary_blocks = figure(part, "written=");
  }
}

void read_detail(std::string_view line, PlanNode& node) {
  const std::string_view key = line.substr(0, line.find(':'));
  const std::string_view value = text_after(line, ":").value_or("");
  const auto count = [&] { return figure(line, ":"); };
  if (key == "Index Cond") node.condition = read_index_condition(value);
  if (key == "Rows Removed by Filter") node.filtered = count() * node.loops;
  if (key == "Rows Removed by Index Recheck") node.rechecked = count() * node.loops;
  if (key == "Index Searches") node.searches = count();
  if (key == "Subplans Removed") node.pruned_partitions = count();
  if (key == "Heap Blocks") node.lossy_blocks = figure(value, "lossy=");
  if (key == "Buffers") read_buffers(value, node);
  if (key == "Sort Method") node.top_n = value.starts_with("top-N");
  if (key == "Conflict Resolution") node.on_conflict = value;
  if (key == "Conflict Arbiter Indexes") node.index = value.substr(0, value.find(','));
  if (key == "Tuples Inserted") node.inserted = count();
  if (key == "Conflicting Tuples") node.conflicts = count();
  if (key == "Tuples") {
    node.inserted = figure(value, "inserted=");
    node.updated = figure(value, "updated=");
    node.deleted = figure(value, "deleted=");
  }
  if (key == "WAL") {
    node.wal_records = figure(value, "records=");
    node.wal_images = figure(value, "fpi=");
    node.wal_bytes = figure(value, "bytes=");
  }
}

/// "Trigger audit on t: ..." or "Trigger for constraint t_fkey: ...".
Trigger read_trigger(std::string_view line) {
  const auto constraint = text_after(line, " for constraint ");
  const std::string_view name = constraint.value_or(line.substr(8));
  return {std::string(name.substr(0, name.find_first_of(" :"))), constraint.has_value()};
}

/// The width of what stands before a plan's first node and so before each line, such as "> ".
std::size_t margin_of(std::string_view line) {
  const std::string_view heading = line.substr(0, std::min<std::size_t>(figures_at(line), 500));
  for (std::size_t at = 0; at < heading.size(); ++at) {
    const bool word_before = at > 1 && std::isalpha(static_cast<unsigned char>(line[at - 2])) != 0;
    if (at > 0 && (word_before || !contains(" \t", heading.substr(at - 1, 1)))) continue;
    if (read_heading(heading.substr(at)).kind != NodeKind::unknown) return at;
  }
  return 0;
}

class TextPlanReader {
 public:
  explicit TextPlanReader(std::string_view first_line) {
    const std::size_t margin = margin_of(first_line);
    if (!trim(first_line.substr(0, margin)).empty()) margin_ = margin;
    const std::string_view text = trim(first_line.substr(margin));
    if (contains(first_line.substr(0, figures_at(first_line)), "->")) {
      throw InputError("the plan lacks its first line");
    }
    plan_.root = read_node_line(text);
    path_ = {{&plan_.root, 0}};
  }

  void read(std::string_view line) {
    line.remove_prefix(std::min(margin_, line.size()));
    const std::size_t indent = line.find_first_not_of(" \t");
    const std::string_view text = trim(line);
    if (text.starts_with("Trigger ") && contains(text, "calls=")) {
      plan_.triggers.push_back(read_trigger(text));
    }
    ended_ = ended_ || text.starts_with("Planning") || text.starts_with("Execution") ||
             text.starts_with("JIT:") || text.starts_with("Serialization:");
    // A worker's figures are counted in its node's already.
    if (ended_ || text.empty() || indent > worker_indent_) return;
    worker_indent_ = text.starts_with("Worker ") ? indent : kNowhere;
    if (text.starts_with("->")) {
      add_node(text.substr(2), indent);
    } else if (text.starts_with("InitPlan") || text.starts_with("SubPlan") ||
               text.starts_with("CTE ")) {
      climb_to(indent);
      caption_ = text;
    } else {
      read_detail(text, *path_.back().node);
    }
  }

  Plan finish() {
    check_plan(plan_.root);
    return std::move(plan_);
  }

 private:
  struct Level {
    PlanNode* node;
    std::size_t indent;
  };

  void climb_to(std::size_t indent) {
    while (path_.size() > 1 && path_.back().indent >= indent) path_.pop_back();
  }

  void add_node(std::string_view text, std::size_t indent) {
    if (caption_.empty()) climb_to(indent);
    if (path_.size() == kMaxPlanDepth) {
      throw InputError(fmt::format("a plan may be {} levels deep at most", kMaxPlanDepth));
    }
    PlanNode& node = path_.back().node->children.emplace_back(read_node_line(trim(text)));
    if (caption_.starts_with("CTE ")) node.cte = caption_.substr(4);
    node.role = caption_.empty()                  ? NodeRole::input
                : !node.cte.empty()               ? NodeRole::cte
                : caption_.starts_with("SubPlan") ? NodeRole::sub_plan
                                                  : NodeRole::init_plan;
    caption_ = {};
    path_.push_back({&node, indent});
  }

  Plan plan_;
  std::vector<Level> path_;   ///< From the root to the last node.
  std::string_view caption_;  ///< "SubPlan 1" or the like, for the next node.
  std::size_t margin_ = 0;
  std::size_t worker_indent_ = kNowhere;
  bool ended_ = false;
};

bool starts_plan(std::string_view line) {
  const std::size_t figures = figures_at(line);
  return figures != kNowhere && !contains(line.substr(0, figures), "->") &&
         !trim(line.substr(0, figures)).empty();
}

}  // namespace

void read_text_plans(const std::vector<std::string_view>& lines, int first_line,
                     std::vector<Plan>& plans, std::vector<std::string>& faults) {
  const auto number_of = [&](auto line) { return first_line + int(line - lines.begin()); };
  auto start = std::ranges::find_if(lines, [](auto line) { return figures_at(line) != kNowhere; });
  while (start != lines.end()) {
    const auto end = std::find_if(start + 1, lines.end(), starts_plan);
    auto line = start;
    try {
      TextPlanReader reader(*line);
      while (++line != end) reader.read(*line);
      line = start;
      plans.push_back(reader.finish());
      plans.back().line = number_of(start);
    } catch (const InputError& error) {
      faults.push_back(fmt::format("line {}: {}", number_of(line), error.what()));
    }
    start = end;
  }
}

}  // namespace pgwhatif::importers
