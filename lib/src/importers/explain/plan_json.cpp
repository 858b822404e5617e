// EXPLAIN's JSON form.
#include <fmt/core.h>

#include "importers/explain/plan.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::importers {
namespace {

std::string text_label(const JsonNode& json) {
  std::string type = json["Node Type"].text();
  if (type == "ModifyTable") return json["Operation"].text();
  if (type != "Aggregate") return type;
  const std::string strategy = json["Strategy"].text();
  return strategy == "Plain" ? type : strategy == "Sorted" ? "GroupAggregate" : "HashAggregate";
}

void read_json_counts(const JsonNode& json, PlanNode& node) {
  const auto number = [&](std::string_view key) { return json[key].number(); };
  node.executed = static_cast<bool>(json["Actual Loops"]);
  node.startup_cost = number("Startup Cost");
  node.width = number("Plan Width");
  node.loops = number("Actual Loops");
  node.rows = number("Actual Rows") * node.loops;
  node.filtered = number("Rows Removed by Filter") * node.loops;
  node.rechecked = number("Rows Removed by Index Recheck") * node.loops;
  node.searches = number("Index Searches");
  node.inserted = number("Tuples Inserted");
  node.updated = number("Tuples Updated");
  node.deleted = number("Tuples Deleted");
  node.conflicts = number("Conflicting Tuples");
  node.blocks = number("Shared Hit Blocks") + number("Shared Read Blocks");
  node.lossy_blocks = number("Lossy Heap Blocks");
  node.temporary_blocks = number("Temp Written Blocks");
  node.wal_records = number("WAL Records");
  node.wal_images = number("WAL FPI");
  node.wal_bytes = number("WAL Bytes");
  node.pruned_partitions = number("Subplans Removed");
}

PlanNode read_json_node(const JsonNode& json, std::size_t depth) {
  if (depth > kMaxPlanDepth) {
    throw InputError(fmt::format("a plan may be {} levels deep at most", kMaxPlanDepth));
  }
  PlanNode node{
      .label = text_label(json),
      .schema = json["Schema"].text(),
      .relation = json["Relation Name"].text() + json["CTE Name"].text(),
      .alias = json["Alias"].text(),
      .index = json["Index Name"].text() + json["Conflict Arbiter Indexes"].item(0).text(),
      .condition = read_index_condition(json["Index Cond"].text()),
      .parallel = json["Parallel Aware"].is_true(),
      .backward = json["Scan Direction"].text() == "Backward",
      .top_n = json["Sort Method"].text().starts_with("top-N"),
      .on_conflict = json["Conflict Resolution"].text()};
  if (node.label.empty()) throw InputError("a node has no \"Node Type\"");
  node.kind = kind_of_node(node.label);
  const std::string role = json["Parent Relationship"].text();
  if (const std::string name = json["Subplan Name"].text(); name.starts_with("CTE ")) {
    node.role = NodeRole::cte;
    node.cte = name.substr(4);
  } else if (role == "InitPlan" || role == "SubPlan") {
    node.role = role == "InitPlan" ? NodeRole::init_plan : NodeRole::sub_plan;
  }
  read_json_counts(json, node);
  for (const JsonNode& child : json["Plans"].items()) {
    node.children.push_back(read_json_node(child, depth + 1));
  }
  return node;
}

}  // namespace

Plan read_json_plan(const JsonNode& document) {
  Plan plan{.root = read_json_node(document["Plan"], 1), .query = document["Query Text"].text()};
  for (const JsonNode& trigger : document["Triggers"].items()) {
    const JsonNode constraint = trigger["Constraint Name"];
    plan.triggers.push_back({(constraint ? constraint : trigger["Trigger Name"]).text(),
                             static_cast<bool>(constraint)});
  }
  check_plan(plan.root);
  return plan;
}

}  // namespace pgwhatif::importers
