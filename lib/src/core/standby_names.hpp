// PostgreSQL's synchronous_standby_names, as syncrep_gram.y reads it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgwhatif {

struct StandbyNames {
  bool any = false;  ///< ANY, rather than FIRST.
  int count = 0;     ///< Zero: commits wait for no standby.
  std::vector<std::string> names{};

  /// The standby's place in the list, if it has one. Case does not matter, and `*` fits all.
  [[nodiscard]] std::optional<int> priority_of(std::string_view standby) const;
};

/// Takes "ANY 1 (a, b)", "FIRST 2 (a, b, c)", "2 (a, b)", "a, b" or nothing. Throws InputError.
StandbyNames parse_standby_names(std::string_view text);

}  // namespace pgwhatif
