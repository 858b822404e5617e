// The only words of a statement that a capture may store: names that the catalog has.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "capture/json.hpp"

namespace pgwhatif::recording {

class CatalogNames {
 public:
  explicit CatalogNames(const Json& snapshot);

  /// An empty `schema` stands for any.
  [[nodiscard]] bool has_table(const std::string& schema, const std::string& table) const;
  /// Whether an index or the partition key of a table of this name uses the column.
  [[nodiscard]] bool is_indexed(const std::string& table, const std::string& column) const;

 private:
  struct Table {
    std::set<std::string> schemas{};
    std::set<std::string> indexed{};
  };

  std::map<std::string, Table> tables_;
};

/// The words of SQL text that are outside its string literals, without their double quotes.
std::vector<std::string> words_of(const std::string& sql);

}  // namespace pgwhatif::recording
