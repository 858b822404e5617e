// Splits a pgbench script into SQL statements and backslash commands.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace pgwhatif::importers {

struct ScriptCommand {
  int line = 0;
  std::string name{};  ///< In lower case and without its backslash. Empty for SQL.
  std::string text{};  ///< The statement without comments, or the command's arguments.
};

std::vector<ScriptCommand> split_script(std::string_view text);

}  // namespace pgwhatif::importers
