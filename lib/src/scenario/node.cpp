#include "scenario/node.hpp"

#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "core/text.hpp"

namespace pgwhatif::schema {
namespace {

constexpr int max_nesting = 16;

std::string place_of(const std::string& source, std::size_t line) {
  return source.empty() ? "" : fmt::format("{}:{}", source, line);
}

InputError too_deep(const std::string& place) {
  return InputError(fmt::format("{}{}nested deeper than the limit of {} levels", place,
                                place.empty() ? "" : ": ", max_nesting));
}

/// The place of the last character of the string or comment that starts at `at`.
std::size_t skip_prose(std::string_view text, std::size_t at) {
  const char opener = text[at];
  if (opener == '#') return std::min(text.find('\n', at), text.size()) - 1;
  const std::string triple(3, opener);
  const std::string closer = text.substr(at).starts_with(triple) ? triple : std::string(1, opener);
  for (at += closer.size(); at < text.size() && !text.substr(at).starts_with(closer); ++at) {
    if (opener == '"' && text[at] == '\\') ++at;
  }
  at += closer.size();
  while (closer == triple && at < text.size() && text[at] == opener) ++at;
  return at - 1;
}

/// toml++ bounds the nesting of brackets, but recurses without limit over the parts of a key.
void check_dotted_keys(std::string_view text, const std::string& source) {
  int dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"' || letter == '\'' || letter == '#') at = skip_prose(text, at);
    if (letter == '=' || letter == ',' || letter == '\n') dots = 0;
    if (letter == '.' && ++dots > max_nesting) {
      throw too_deep(place_of(source, 1 + std::ranges::count(text.substr(0, at), '\n')));
    }
  }
}

Node convert(const toml::node& from, std::string_view name, const std::string& source, int depth) {
  Node node{.name = std::string(name), .place = place_of(source, from.source().begin.line)};
  if (depth > max_nesting) throw too_deep(node.place);
  if (const toml::table* table = from.as_table()) {
    node.kind = Node::Kind::table;
    std::vector<std::pair<const toml::key*, const toml::node*>> entries;
    for (const auto& [key, child] : *table) entries.emplace_back(&key, &child);
    std::ranges::sort(entries, [](const auto& left, const auto& right) {
      return left.first->source().begin < right.first->source().begin;
    });
    for (const auto& [key, child] : entries) {
      node.children.push_back(convert(*child, key->str(), source, depth + 1));
    }
  } else if (const toml::array* list = from.as_array()) {
    node.kind = Node::Kind::list;
    for (const toml::node& child : *list) {
      node.children.push_back(convert(child, name, source, depth + 1));
    }
  } else if (from.is_string()) {
    node.text = from.as_string()->get();
  } else if (from.is_integer()) {
    node.text = std::to_string(from.as_integer()->get());
  } else if (from.is_floating_point()) {
    node.text = fmt::format("{}", from.as_floating_point()->get());
  } else if (from.is_boolean()) {
    node.text = from.as_boolean()->get() ? "true" : "false";
  } else {
    throw KeyError(node.name, "put a date or time in quotes", node.place);
  }
  return node;
}

std::string describe(const toml::parse_error& error, std::string_view text) {
  const std::vector<std::string_view> lines = split(text, '\n');
  const std::size_t index = error.source().begin.line - 1;
  const std::string_view line = index < lines.size() ? trim(lines[index]) : "";
  const bool bare_value = line.find('=') != std::string_view::npos &&
                          line.find_first_of("\"'") == std::string_view::npos;
  return fmt::format("{} is not valid TOML: {}{}", quote(line), error.description(),
                     bare_value ? " (words and values with units go in quotes)" : "");
}

}  // namespace

std::optional<Node> Node::take(std::string_view child) {
  const auto found = std::ranges::find(children, child, &Node::name);
  if (found == children.end()) return std::nullopt;
  Node taken = std::move(*found);
  children.erase(found);
  return taken;
}

const std::string& Node::value() const {
  if (kind != Kind::value) throw KeyError(name, "must be a single value", place);
  return text;
}

const std::vector<Node>& Node::elements(Kind expected) const {
  if (kind == expected) return children;
  throw KeyError(name, expected == Kind::list ? "must be a list" : "must be a table", place);
}

Node parse_toml(std::string_view text, const std::string& source) {
  check_dotted_keys(text, source);
  try {
    return convert(toml::parse(text), "", source, 0);
  } catch (const toml::parse_error& error) {
    const std::string place = place_of(source, error.source().begin.line);
    throw InputError(place + (place.empty() ? "" : ": ") + describe(error, text));
  }
}

Node expand_inline(const Node& node) {
  const std::string_view text = trim(node.text);
  if (!text.starts_with('{') && !text.starts_with('[')) return node;
  Node parsed = parse_toml("value = " + decode_text(text), "");
  if (parsed.children.size() != 1) throw InputError(quote(text) + " is more than one value");
  Node expanded = std::move(parsed.children.front());
  expanded.name = node.name;
  expanded.place = node.place;
  return expanded;
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    if ((letter & ~0x1F) == 0 || letter == 0x7F) {
      quoted += fmt::format("\\u{:04X}", static_cast<int>(letter));
    } else {
      quoted += letter;
    }
  }
  return quoted + '"';
}

}  // namespace pgwhatif::schema
