#include "capture/plans.hpp"

#include <algorithm>

#include "capture/catalog_names.hpp"
#include "core/text.hpp"

namespace pgwhatif::recording {
namespace {

constexpr std::size_t kMostPlans = 100;
constexpr std::size_t kMostPlanBytes = 100'000;
constexpr std::chrono::seconds kPlanningTime{60};
constexpr int kVersionWithGenericPlan = 160'000;

/// Aliases, conditions and sort keys are the statement's text, so they are left out.
Json plan_shape(const Json& node, const CatalogNames& names, std::string table) {
  Json shape = Json::object();
  for (const char* key : {"Node Type", "Operation", "Strategy", "Join Type", "Parent Relationship",
                          "Parallel Aware", "Scan Direction", "Relation Name", "Index Name",
                          "Conflict Resolution", "Conflict Arbiter Indexes", "Subplans Removed",
                          "Startup Cost", "Total Cost", "Plan Rows", "Plan Width"}) {
    if (node.contains(key)) shape[key] = node[key];
  }
  if (node.contains("Relation Name")) table = text_of(node, "Relation Name");
  for (const std::string& word : words_of(text_of(node, "Index Cond"))) {
    const Json& known = member(shape, "Index Columns");
    if (names.is_indexed(table, word) &&
        std::find(known.begin(), known.end(), word) == known.end()) {
      shape["Index Columns"].push_back(word);
    }
  }
  if (node.contains("Filter")) shape["Filtered"] = true;
  for (const Json& child : member(node, "Plans")) {
    shape["Plans"].push_back(plan_shape(child, names, table));
  }
  return shape;
}

std::string explain_prepared(Connection& connection, int version, const std::string& text) {
  if (version >= kVersionWithGenericPlan) {
    return connection.run("EXPLAIN (GENERIC_PLAN, FORMAT JSON) " + text).text(0, 0);
  }
  const Rows count = connection.run(
      "SELECT pg_catalog.cardinality(parameter_types) FROM pg_catalog.pg_prepared_statements "
      "WHERE name = 'pgwhatif_plan'");
  const std::vector<std::string> nulls(count.integer(0, 0), "NULL");
  return connection
      .run("EXPLAIN (FORMAT JSON) EXECUTE pgwhatif_plan" +
           (nulls.empty() ? "" : "(" + join(nulls, ", ") + ")"))
      .text(0, 0);
}

/// Empty if the server refuses. One transaction keeps it all on one backend behind a pooler.
std::string explain(Connection& connection, int version, const std::string& text) {
  connection.run(
      "BEGIN READ ONLY; SET LOCAL statement_timeout = '2s'; SET LOCAL lock_timeout = '100ms'; "
      "SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL jit = off; "
      "SET LOCAL plan_cache_mode = force_generic_plan; SAVEPOINT before_plan");
  std::string plan;
  bool prepared = false;
  try {
    // This also proves that the text is a single query, and not an option of EXPLAIN.
    connection.run_single("PREPARE pgwhatif_plan AS " + text);
    prepared = true;
    plan = explain_prepared(connection, version, text);
  } catch (const QueryError&) {
    if (!connection.is_open()) throw;
  }
  // A prepared statement would outlive the rollback.
  connection.run(prepared ? "ROLLBACK TO before_plan; DEALLOCATE pgwhatif_plan; ROLLBACK"
                          : "ROLLBACK");
  return plan;
}

std::vector<std::string> busiest_statements(const Json& first, const Json& last) {
  const auto blocks = [](const Json& statement) {
    return number_of(statement, "shared_blks_hit") + number_of(statement, "shared_blks_read");
  };
  std::map<std::string, double> before;
  for (const Json& statement : first) before[text_of(statement, "id")] = blocks(statement);
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const Json& statement : last) {
    const std::string id = text_of(statement, "id");
    // A count that fell was reset.
    const double used = blocks(statement) - (before[id] > blocks(statement) ? 0 : before[id]);
    if (used > 0 && text_of(statement, "kind") != "other") ranked.emplace(used, id);
  }
  std::vector<std::string> ids;
  for (const auto& [used, id] : ranked) {
    if (ids.size() < kMostPlans) ids.push_back(id);
  }
  return ids;
}

}  // namespace

GenericPlans plan_statements(Server& server, const Json& first_statements, const Json& snapshot,
                             const std::stop_token& stop) {
  const CatalogNames names(snapshot);
  const auto ids = busiest_statements(first_statements, member(snapshot, "statements"));
  const auto texts = server.statement_texts(ids);
  GenericPlans result{.wanted = static_cast<int>(ids.size())};
  const Clock::time_point deadline = Clock::now() + kPlanningTime;
  for (const std::string& id : ids) {
    if (stop.stop_requested() || Clock::now() > deadline) break;
    if (!texts.contains(id)) continue;
    try {
      const Json plan = Json::parse(
          explain(server.connection(), server.facts().version, texts.at(id)), nullptr, false);
      if (!plan.is_array() || plan.empty()) continue;
      Json shape = plan_shape(member(plan[0], "Plan"), names, "");
      if (shape.dump().size() > kMostPlanBytes) continue;
      result.plans.push_back({{"id", id}, {"Plan", std::move(shape)}});
    } catch (const QueryError&) {
      break;
    }
  }
  return result;
}

}  // namespace pgwhatif::recording
