// Gives each statement of a script its plans, from the file beside the script.
#pragma once

#include <map>
#include <span>
#include <string_view>

#include "importers/explain/planned_statement.hpp"
#include "importers/script/script_commands.hpp"

namespace pgwhatif::importers {

using ScriptPlans = std::map<const ScriptCommand*, PlannedStatement>;

/// Throws an InputError that names `file_name`, whose content is `text`.
ScriptPlans match_plans(std::span<const ScriptCommand> commands, std::string_view text,
                        std::string_view file_name, std::span<const TableOptions> tables);

}  // namespace pgwhatif::importers
