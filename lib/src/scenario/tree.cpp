#include "scenario/tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "scenario/value.hpp"

namespace pgwhatif::schema {
namespace {

using Shape = Group::Shape;

/// PostgreSQL's names hold in any case, so all do.
Fields::const_iterator find_named(const Fields& fields, std::string_view segment) {
  return std::ranges::find(fields, to_lower(segment.substr(0, segment.find('['))), &Field::name);
}

/// The 3 of "tables[3]".
std::optional<std::size_t> index_in(std::string_view segment) {
  const std::size_t bracket = segment.find('[');
  if (bracket == std::string_view::npos) return std::nullopt;
  const std::string_view digits = segment.substr(bracket + 1, segment.size() - bracket - 2);
  if (!segment.ends_with(']') || digits.empty() || digits.starts_with('-')) {
    throw InputError("write an element of a list as in tables[0]");
  }
  return parse_integer(digits);
}

std::string unknown_key(const Fields& fields, std::string_view segment) {
  std::vector<std::string> names;
  for (const Field& field : fields) names.emplace_back(field.name);
  return "unknown key" + suggestion(segment, names);
}

void check_length(const Field& field, std::size_t length, const std::string& key,
                  const std::string& place = "") {
  if (static_cast<double>(length) <= field.range.maximum) return;
  throw KeyError(key, fmt::format("has more than the limit of {} elements", field.range.maximum),
                 place);
}

/// Turns children named "a.b" and "a.c" into one table "a".
std::vector<Node> nest_dotted_names(const Node& table) {
  std::vector<Node> nested;
  for (Node child : table.children) {
    const std::size_t dot = child.name.find('.');
    if (dot == std::string::npos) {
      nested.push_back(std::move(child));
      continue;
    }
    const std::string head = child.name.substr(0, dot);
    child.name.erase(0, dot + 1);
    auto last = std::find_if(nested.rbegin(), nested.rend(),
                             [&](const Node& node) { return node.name == head; });
    if (last == nested.rend() || last->kind != Node::Kind::table) {
      nested.push_back({.kind = Node::Kind::table, .name = head, .place = child.place});
      last = nested.rbegin();
    }
    last->children.push_back(std::move(child));
  }
  return nested;
}

void collect(const Fields& fields, const std::string& table, std::vector<Leaf>& found) {
  for (const Field& field : fields) {
    const std::string key = child_key(table, field.name);
    const auto* group = std::get_if<Group>(&field.target);
    if (group == nullptr) {
      found.push_back({key, field});
      continue;
    }
    check_length(field, group->size(group->member), key);
    for (std::size_t index = 0; index < group->size(group->member); ++index) {
      collect(group->open(group->member, index),
              group->shape == Shape::list ? element_key(key, index) : key, found);
    }
  }
}

Field find_by_segments(const Fields& fields, std::string_view key) {
  const std::string_view segment = key.substr(0, key.find('.'));
  const auto field = find_named(fields, segment);
  if (field == fields.end()) throw InputError(unknown_key(fields, segment));
  const auto* group = std::get_if<Group>(&field->target);
  const std::optional<std::size_t> index = index_in(segment);
  if (group == nullptr && segment == key && !index) return *field;
  if (group == nullptr || segment == key || index.has_value() != (group->shape == Shape::list)) {
    throw InputError("is not the key of a single value");
  }
  if (index.value_or(0) >= group->size(group->member)) {
    throw InputError(fmt::format("this scenario has no {}", segment));
  }
  return find_by_segments(group->open(group->member, index.value_or(0)),
                          key.substr(segment.size() + 1));
}

}  // namespace

std::string child_key(std::string_view table, std::string_view name) {
  return fmt::format("{}{}{}", table, table.empty() ? "" : ".", name);
}

std::string element_key(std::string_view list, std::size_t index) {
  return fmt::format("{}[{}]", list, index);
}

bool is_within(std::string_view key, std::string_view group) {
  return key.starts_with(group) &&
         (key.size() == group.size() || key[group.size()] == '.' || key[group.size()] == '[');
}

std::vector<Leaf> leaves(const Fields& fields, const std::string& table) {
  std::vector<Leaf> found;
  collect(fields, table, found);
  return found;
}

Field find_field(const Fields& fields, const std::string& key) try {
  return find_by_segments(fields, key);
} catch (const InputError& error) {
  throw KeyError(key, error.what());
}

void Assigner::assign(const Fields& fields, const Node& table, const std::string& table_key) {
  if (table.kind != Node::Kind::table) throw KeyError(table_key, "must be a table", table.place);
  const std::vector<Node> children = nest_dotted_names(table);
  std::vector<std::vector<const Node*>> by_field(fields.size());
  for (const Node& child : children) {
    const auto field = find_named(fields, child.name);
    if (field == fields.end()) {
      unknown(fields, table_key, child);
    } else {
      by_field[field - fields.begin()].push_back(&child);
    }
  }
  for (std::size_t index = 0; index < fields.size(); ++index) {
    for (const Node* child : by_field[index]) assign_field(fields[index], *child, table_key);
  }
}

void Assigner::assign_field(const Field& field, const Node& node, const std::string& table_key) {
  const std::string key = child_key(table_key, field.name);
  try {
    const auto* group = std::get_if<Group>(&field.target);
    if (group != nullptr && group->shape == Shape::list) {
      return assign_list(field, expand_inline(node), key);
    }
    if (index_in(node.name)) throw InputError("is not a list");
    if (group == nullptr) return set({key, field}, node);

    const bool removed = group->shape == Shape::optional && node.text == "none";
    enter(key, removed);
    if (removed) return group->resize(group->member, 0);
    if (group->size(group->member) == 0) group->resize(group->member, 1);
    assign(group->open(group->member, 0), expand_inline(node), key);
  } catch (const KeyError&) {
    throw;
  } catch (const InputError& error) {
    throw KeyError(key, error.what(), node.place);
  }
}

void Assigner::assign_list(const Field& field, const Node& node, const std::string& key) {
  const auto& list = std::get<Group>(field.target);
  const std::optional<std::size_t> index = index_in(node.name);
  enter(key, !index);
  if (index) {
    const std::size_t size = list.size(list.member);
    if (*index > size) throw InputError(fmt::format("has no element {}, only {}", *index, size));
    check_length(field, *index + 1, key, node.place);
    list.resize(list.member, std::max(size, *index + 1));
    return assign(list.open(list.member, *index), node, element_key(key, *index));
  }
  if (node.kind != Node::Kind::list) {
    throw InputError(fmt::format("is a list; write [[{0}]] in a file, or {0}[0]", key));
  }
  check_length(field, node.children.size(), key, node.place);
  list.resize(list.member, 0);
  list.resize(list.member, node.children.size());
  for (std::size_t element = 0; element < node.children.size(); ++element) {
    assign(list.open(list.member, element), node.children[element], element_key(key, element));
  }
}

void Assigner::set(const Leaf& leaf, const Node& node) { store(leaf.field, node); }

void Assigner::unknown(const Fields& fields, const std::string& table_key, const Node& node) {
  throw KeyError(child_key(table_key, node.name), unknown_key(fields, node.name), node.place);
}

}  // namespace pgwhatif::schema
