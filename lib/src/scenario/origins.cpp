#include "scenario/origins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "scenario/tree.hpp"
#include "scenario/value.hpp"

namespace pgwhatif::schema {
namespace {

constexpr std::string_view kind_names = "given measured datasheet fitted assumed";

/// "assumed: not published", or { kind = "fitted", source = "run 3", spread = [0.05] }.
Origin parse_origin(Node node) {
  Origin origin;
  const Fields fields{{"kind", choice(origin.kind, kind_names)}, {"source", &origin.source}};
  if (node.kind == Node::Kind::value) {
    const std::size_t colon = node.text.find(':');
    store(fields.front(), node.text.substr(0, colon));
    if (colon != std::string::npos) origin.source = trim(node.text.substr(colon + 1));
    return origin;
  }
  if (const std::optional<Node> spread = node.take("spread")) {
    for (const Node& term : spread->elements(Node::Kind::list)) {
      origin.spread.push_back(parse_number(term.value()));
    }
  }
  Assigner().assign(fields, node);
  return origin;
}

void collect(const Node& table, const std::string& table_key, Origins& origins) {
  for (const Node& node : table.elements(Node::Kind::table)) {
    const std::string key = child_key(table_key, node.name);
    if (node.kind == Node::Kind::table &&
        std::ranges::count(node.children, "kind", &Node::name) == 0) {
      collect(node, key, origins);
      continue;
    }
    try {
      origins[key] = parse_origin(node);
    } catch (const InputError& error) {
      throw KeyError(child_key("origins", key), error.what(), node.place);
    }
  }
}

}  // namespace

std::string_view name_of(OriginKind kind) {
  return split(kind_names, ' ').at(static_cast<std::size_t>(kind));
}

Origins take_origins(Node& file) {
  Origins origins;
  if (const std::optional<Node> table = file.take("origins")) collect(*table, "", origins);
  return origins;
}

Origin origin_for(const Origins& origins, const std::string& key) {
  for (std::size_t end = key.size(); end != std::string::npos && end > 0;
       end = key.find_last_of(".[", end - 1)) {
    if (const auto found = origins.find(key.substr(0, end)); found != origins.end()) {
      return found->second;
    }
  }
  return origins.contains("*") ? origins.at("*") : Origin{};
}

std::string format_origin(const Origin& origin) {
  const std::string kind(name_of(origin.kind));
  if (origin.spread.empty() && origin.source == trim(origin.source)) {
    return toml_string(origin.source.empty() ? kind : kind + ": " + origin.source);
  }
  std::vector<std::string> terms;
  terms.reserve(origin.spread.size());
  for (const double term : origin.spread) terms.push_back(fmt::format("{}", term));
  return fmt::format("{{ kind = {}, source = {}, spread = [{}] }}", toml_string(kind),
                     toml_string(origin.source), join(terms, ", "));
}

}  // namespace pgwhatif::schema
