#include "capture/catalog_names.hpp"

#include <algorithm>
#include <cctype>

namespace pgwhatif::recording {

CatalogNames::CatalogNames(const Json& snapshot) {
  std::map<std::string, const Json*> by_oid;
  for (const char* list : {"tables", "partitioned"}) {
    for (const Json& table : member(snapshot, list)) by_oid[text_of(table, "relid")] = &table;
  }
  for (const auto& [oid, table] : by_oid) {
    tables_[text_of(*table, "relname")].schemas.insert(text_of(*table, "schemaname"));
    std::set<std::string> columns;
    const auto add_names = [&](const Json& names) {
      for (const Json& name : names) {
        if (name.is_string()) columns.insert(name.get<std::string>());
      }
    };
    add_names(member(*table, "columns"));
    for (const Json& index : member(*table, "indexes")) {
      add_names(member(index, "other_columns"));
      for (const Json& column : member(index, "columns")) columns.insert(text_of(column, "name"));
    }
    columns.erase("");
    // Statements name a parent, while its partitions have the indexes.
    for (auto owner = by_oid.find(oid); owner != by_oid.end();
         owner = by_oid.find(text_of(*owner->second, "parent"))) {
      tables_[text_of(*owner->second, "relname")].indexed.insert(columns.begin(), columns.end());
    }
  }
}

bool CatalogNames::has_table(const std::string& schema, const std::string& table) const {
  const auto found = tables_.find(table);
  return found != tables_.end() && (schema.empty() || found->second.schemas.contains(schema));
}

bool CatalogNames::is_indexed(const std::string& table, const std::string& column) const {
  const auto found = tables_.find(table);
  return found != tables_.end() && found->second.indexed.contains(column);
}

std::vector<std::string> words_of(const std::string& sql) {
  const auto in_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80;
  };
  std::vector<std::string> words;
  std::size_t at = 0;
  const auto skip_past = [&](std::string_view closing) {
    at = std::min(sql.find(closing, at + 1), sql.size()) + closing.size();
  };
  while (at < sql.size()) {
    const std::size_t start = at;
    if (sql[at] == '\'') {
      skip_past("'");
    } else if (sql.compare(at, 2, "/*") == 0) {
      skip_past("*/");
    } else if (sql.compare(at, 2, "--") == 0) {
      skip_past("\n");
    } else if (sql[at] == '"') {
      skip_past("\"");
      words.push_back(sql.substr(start + 1, at - start - 2));
    } else if (in_word(sql[at])) {
      while (at < sql.size() && in_word(sql[at])) ++at;
      words.push_back(sql.substr(start, at - start));
    } else {
      ++at;
    }
  }
  return words;
}

}  // namespace pgwhatif::recording
