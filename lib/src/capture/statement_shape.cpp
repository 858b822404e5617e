#include "capture/statement_shape.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "core/text.hpp"
#include "importers/sql.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::recording {
namespace {

using importers::JsonNode;
using Names = std::set<std::string>;

struct Mention {
  std::string schema{}, table{}, alias{}, access{}, lock{};
  std::map<std::string, Names> columns{};  ///< By their use: "equal", "ordered" and so on.
};

/// The tables of one query level.
struct Scope {
  const Scope* outer = nullptr;
  std::vector<Mention*> mentions{};
  Names ctes{};

  [[nodiscard]] bool has_cte(const std::string& name) const {
    return ctes.contains(name) || (outer != nullptr && outer->has_cte(name));
  }
};

bool is_query(const std::string& type) {
  return Names{"SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt"}.contains(type);
}

std::string access_of(const std::string& type, const JsonNode& query) {
  if (type == "MergeStmt" || query["onConflictClause"]["targetList"]) return "upsert";
  return to_lower(type.substr(0, type.size() - std::string_view("Stmt").size()));
}

std::string use_of(const JsonNode& comparison) {
  const std::string kind = comparison["kind"].text();
  const std::string symbol = importers::last_name(comparison["name"]);
  if (kind.starts_with("AEXPR_BETWEEN") || Names{"<", "<=", ">", ">="}.contains(symbol)) {
    return "range";
  }
  return symbol == "=" && kind != "AEXPR_DISTINCT" ? "equal" : "matched";
}

/// The column itself, through casts.
JsonNode bare_column(const JsonNode& expression) {
  const JsonNode cast = expression["TypeCast"];
  return cast ? bare_column(cast["arg"]) : expression["ColumnRef"];
}

class ShapeReader {
 public:
  explicit ShapeReader(const CatalogNames& names) : names_(names) {}

  void read_query(const std::string& type, const JsonNode& query, const Scope& outer) {
    Scope scope{.outer = &outer};
    for (const JsonNode& cte : query["withClause"]["ctes"].items()) {
      read_subqueries(cte, scope);
      scope.ctes.insert(cte["CommonTableExpr"]["ctename"].text());
    }
    const std::string access = access_of(type, query);
    if (kind_.empty() || kind_ == "select") kind_ = access;
    Mention* target = mention(query["relation"], access, scope);
    std::vector<JsonNode> conditions{query["whereClause"], query["joinCondition"]};
    for (const char* list : {"fromClause", "usingClause"}) {
      for (const JsonNode& item : query[list].items()) read_source(item, scope, conditions);
    }
    read_source(query["sourceRelation"], scope, conditions);
    for (const JsonNode& condition : conditions) read_condition(condition, scope);
    for (const JsonNode& sort : query["sortClause"].items()) {
      note("ordered", bare_column(sort["SortBy"]["node"]), scope);
    }
    if (target != nullptr) read_changes(query, *target);
    read_locks(query, scope);
    for (const auto& [key, part] : query.members()) {
      if (key == "larg" || key == "rarg") {
        read_query(type, part, scope);
      } else if (key != "withClause") {
        read_subqueries(part, scope);
      }
    }
  }

  void read_copy(const JsonNode& copy) {
    Scope scope;
    kind_ = copy["is_from"].is_true() ? "insert" : "select";
    mention(copy["relation"], kind_, scope);
    read_subqueries(copy["query"], scope);
  }

  void write(Json& shape) const {
    if (!kind_.empty()) shape["kind"] = kind_;
    Names filtered;
    Names assigned;
    for (const Mention& each : mentions_) {
      Json relation{{"table", each.table}, {"access", each.access}};
      if (!each.schema.empty()) relation["schema"] = each.schema;
      if (!each.lock.empty()) relation["lock"] = each.lock;
      for (const auto& [use, columns] : each.columns) {
        relation[use] = columns;
        for (const std::string& column : columns) {
          (use == "assigned" ? assigned : filtered).insert(to_lower(column));
        }
        if (use == "range" || (use == "ordered" && shape["limit"] == true)) shape["range"] = true;
      }
      shape["tables"].push_back(to_lower(each.table));
      shape["relations"].push_back(std::move(relation));
    }
    shape["filtered"] = filtered;
    shape["assigned"] = assigned;
  }

 private:
  Mention* mention(const JsonNode& range, const std::string& access, Scope& scope) {
    const std::string schema = range["schemaname"].text();
    const std::string table = range["relname"].text();
    if (!names_.has_table(schema, table)) return nullptr;
    if (access == "select" && schema.empty() && scope.has_cte(table)) return nullptr;
    const std::string alias = range["alias"]["aliasname"].text();
    mentions_.push_back({schema, table, alias.empty() ? table : alias, access});
    return scope.mentions.emplace_back(&mentions_.back());
  }

  void read_source(const JsonNode& item, Scope& scope, std::vector<JsonNode>& conditions) {
    mention(item["RangeVar"], "select", scope);
    const JsonNode join = item["JoinExpr"];
    if (!join) return;
    const std::size_t first = scope.mentions.size();
    read_source(join["larg"], scope, conditions);
    read_source(join["rarg"], scope, conditions);
    conditions.push_back(join["quals"]);
    for (const JsonNode& name : join["usingClause"].items()) {
      for (std::size_t at = first; at < scope.mentions.size(); ++at) {
        note_column("joined", name["String"]["sval"].text(), *scope.mentions[at]);
      }
    }
  }

  void read_condition(const JsonNode& condition, const Scope& scope) {
    for (const JsonNode& term : condition["BoolExpr"]["args"].items()) read_condition(term, scope);
    note("equal", bare_column(condition), scope);
    note("matched", bare_column(condition["NullTest"]["arg"]), scope);
    note("joined", bare_column(condition["SubLink"]["testexpr"]), scope);
    const JsonNode comparison = condition["A_Expr"];
    if (!comparison) return;
    const bool joins = bare_column(comparison["lexpr"]) && bare_column(comparison["rexpr"]);
    const std::string use = joins ? "joined" : use_of(comparison);
    for (const char* side : {"lexpr", "rexpr"}) {
      // At any depth, for indexes on expressions and comparisons of rows.
      if (comparison[side]["SubLink"]) continue;
      for (const JsonNode& column : comparison[side].find_all("ColumnRef")) {
        note(use, column, scope);
      }
    }
  }

  void read_changes(const JsonNode& query, Mention& target) const {
    const JsonNode conflict = query["onConflictClause"];
    for (const JsonNode& key : conflict["infer"]["indexElems"].items()) {
      note_column("equal", key["IndexElem"]["name"].text(), target);
    }
    std::vector<JsonNode> lists{query["targetList"], conflict["targetList"]};
    for (const JsonNode& clause : query["mergeWhenClauses"].items()) {
      const JsonNode when = clause["MergeWhenClause"];
      if (when["commandType"].text() == "CMD_UPDATE") lists.push_back(when["targetList"]);
    }
    for (const JsonNode& list : lists) {
      for (const JsonNode& assignment : list.items()) {
        note_column("assigned", assignment["ResTarget"]["name"].text(), target);
      }
    }
  }

  static void read_locks(const JsonNode& query, const Scope& scope) {
    for (const JsonNode& item : query["lockingClause"].items()) {
      const JsonNode clause = item["LockingClause"];
      Names only;
      for (const JsonNode& name : clause["lockedRels"].find_all("relname"))
        only.insert(name.text());
      for (Mention* each : scope.mentions) {
        if (!only.empty() && !only.contains(each->alias)) continue;
        each->lock = clause["strength"].text().ends_with("SHARE") ? "share" : "update";
      }
    }
  }

  void read_subqueries(const JsonNode& node, const Scope& scope) {
    for (const JsonNode& item : node.items()) read_subqueries(item, scope);
    for (const auto& [key, part] : node.members()) {
      if (is_query(key)) {
        read_query(key, part, scope);
      } else {
        read_subqueries(part, scope);
      }
    }
  }

  bool note_column(const std::string& use, const std::string& column, Mention& mention) const {
    if (!names_.is_indexed(mention.table, column)) return false;
    mention.columns[use].insert(column);
    return true;
  }

  /// A column without a table's name goes to the nearest table that has it indexed.
  void note(const std::string& use, const JsonNode& reference, const Scope& scope) const {
    const std::vector<JsonNode> fields = reference["fields"].items();
    if (fields.empty()) return;
    const std::string column = importers::last_name(reference["fields"]);
    const std::string alias =
        fields.size() > 1 ? fields[fields.size() - 2]["String"]["sval"].text() : "";
    for (const Scope* level = &scope; level != nullptr; level = level->outer) {
      for (Mention* each : level->mentions) {
        if ((alias.empty() || alias == each->alias) && note_column(use, column, *each)) return;
      }
      if (alias.empty() && !level->mentions.empty()) return;
    }
  }

  const CatalogNames& names_;
  std::deque<Mention> mentions_;
  std::string kind_;
};

void read_tree(const JsonNode& statement, const CatalogNames& names, Json& shape) {
  // pg_stat_statements counts an EXECUTE under the text of its PREPARE.
  if (const JsonNode prepared = statement["PrepareStmt"]["query"]) {
    return read_tree(prepared, names, shape);
  }
  const std::string control = statement["TransactionStmt"]["kind"].text();
  if (control == "TRANS_STMT_BEGIN" || control == "TRANS_STMT_START") shape["kind"] = "begin";
  shape["rollback"] = control == "TRANS_STMT_ROLLBACK";
  if (control == "TRANS_STMT_COMMIT" || shape["rollback"] == true) shape["kind"] = "commit";

  const Names aggregates{"count", "sum", "avg", "min", "max", "array_agg", "string_agg"};
  shape["aggregate"] = !statement.find_all("groupClause").empty() ||
                       std::ranges::any_of(statement.find_all("funcname"), [&](const auto& name) {
                         return aggregates.contains(importers::last_name(name));
                       });
  shape["limit"] = !statement.find_all("limitCount").empty();
  shape["skip_locked"] = importers::skips_locked_rows(statement);
  shape["values_rows"] =
      statement["InsertStmt"]["selectStmt"]["SelectStmt"]["valuesLists"].items().size();

  ShapeReader reader(names);
  for (const auto& [type, query] : statement.members()) {
    if (is_query(type)) reader.read_query(type, query, {});
    if (type == "CopyStmt") reader.read_copy(query);
  }
  reader.write(shape);
}

/// For syntax that is newer than the parser, and for texts that are too long for it.
void read_words(const std::string& sql, const CatalogNames& names, Json& shape) {
  const Names before_table{"from", "join", "into", "update"};
  const std::vector<std::string> words = words_of(to_lower(sql));
  if (words.empty()) return;
  if (Names{"select", "insert", "update", "delete"}.contains(words[0])) shape["kind"] = words[0];
  if (words[0] == "with") shape["kind"] = "select";
  if (words[0] == "merge") shape["kind"] = "upsert";
  for (std::size_t at = 1; at < words.size(); ++at) {
    const bool follows = before_table.contains(words[at - 1]) && names.has_table("", words[at]);
    if (follows || (!words[at - 1].empty() && names.has_table(words[at - 1], words[at]))) {
      shape["tables"].push_back(words[at]);
    }
  }
}

}  // namespace

Json shape_of(const std::string& sql, const CatalogNames& names) {
  Json shape{{"kind", "other"}, {"range", false}, {"rollback", false}, {"parsed", true}};
  for (const char* list : {"tables", "filtered", "assigned", "relations"}) {
    shape[list] = Json::array();
  }
  try {
    read_tree(importers::parse_sql(sql), names, shape);
  } catch (const InputError&) {
    shape["parsed"] = false;
    read_words(sql, names, shape);
  }
  return shape;
}

}  // namespace pgwhatif::recording
