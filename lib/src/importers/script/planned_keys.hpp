// Which rows a script's variables choose for a step of a plan.
#pragma once

#include "importers/explain/planned_statement.hpp"
#include "importers/script/script_access.hpp"

namespace pgwhatif::importers {

/// The step's operation with its keys. Where the script says nothing, it is as the plan has it.
Access planned_access(const PlannedStatement::Step& step, const JsonNode& statement,
                      ScriptEvaluator& evaluator);

/// One execution shows the rows of one value, so the mean that its index declares says more.
void prefer_declared_rows(const PlanStep& step, Operation& operation);

}  // namespace pgwhatif::importers
