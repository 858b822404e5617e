#include "scenario/load.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "pgwhatif/frontend/scenarios.hpp"
#include "scenario/builder.hpp"
#include "scenario/embedded.hpp"
#include "scenario/resets.hpp"

namespace pgwhatif {
namespace {

namespace fs = std::filesystem;
using namespace schema;

constexpr Bytes max_file_size = mebibytes(4);
constexpr std::size_t max_chain = 16;
constexpr std::size_t max_key_length = 256;

struct Source {
  std::string text;
  std::string label;     ///< For messages.
  std::string identity;  ///< The same by whatever path it is reached.
  fs::path directory{};
};

std::vector<std::string> built_in_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.path.starts_with("scenarios/")) names.push_back(fs::path(file.path).stem());
  }
  std::ranges::sort(names);
  return names;
}

std::optional<Source> built_in(const std::string& name) {
  const std::string path = "scenarios/" + name + ".toml";
  const std::optional<std::string_view> text = embedded_text(path);
  if (!text) return std::nullopt;
  return Source{std::string(*text), "models/" + path, name};
}

Source find_source(const std::string& name, const fs::path& directory) {
  if (std::optional<Source> source = built_in(name)) return *source;
  const fs::path path = directory / name;
  std::error_code error;
  if (!fs::exists(path, error) && !path.has_extension()) {
    throw InputError(fmt::format("{} is neither a file nor a built-in scenario{}", quote(name),
                                 suggestion(name, built_in_names())));
  }
  return {read_text_file(path, max_file_size), path, fs::weakly_canonical(path, error),
          path.parent_path()};
}

/// Returns whether the source is complete. `chain` holds the sources that extend this one.
bool add_source(Builder& builder, const Source& source, std::vector<std::string> chain = {}) {
  Node file = parse_toml(source.text, source.label);
  if (file.children.empty() && !source.identity.empty()) {
    throw InputError(source.label + ": is empty");
  }
  const std::optional<Node> base = file.take("extends");
  if (const std::optional<Node> complete = file.take("complete")) {
    if (complete->value() != "true" || base) {
      throw KeyError("complete", "can only be true, and only without extends", complete->place);
    }
    builder.add_complete(std::move(file));
    return true;
  }
  if (base) {
    chain.push_back(source.identity);
    Source parent;
    try {
      parent = find_source(base->value(), source.directory);
      if (std::ranges::count(chain, parent.identity) > 0) {
        throw InputError("makes a loop: " + join(chain, " -> ") + " -> " + parent.identity);
      }
      if (chain.size() >= max_chain) {
        throw InputError(fmt::format("passes the limit of {} files in a chain", max_chain));
      }
    } catch (const InputError& error) {
      throw KeyError("extends", error.what(), base->place);
    }
    add_source(builder, parent, chain);
  }
  // A name and a description are the file's own, not inherited.
  file.children.insert(
      file.children.begin(),
      {{.name = "name", .text = fs::path(source.label).stem()}, {.name = "description"}});
  builder.add(std::move(file), source.directory);
  return false;
}

Scenario finish(Builder& builder, const Overrides& overrides) {
  Node layer{.kind = Node::Kind::table};
  for (const auto& [key, value] : overrides) {
    if (key.size() > max_key_length) throw InputError(quote(key) + ": unknown key");
    layer.children.push_back({.name = std::string(trim(key)), .text = value});
  }
  const bool resets = std::ranges::any_of(overrides, brings_values, &Overrides::value_type::first);
  const Scenario before = resets ? builder.so_far() : Scenario{};
  builder.add(std::move(layer), {});
  Scenario scenario = builder.finish();
  if (resets || !scenario.resets.empty()) note_resets(before, overrides, scenario);
  return scenario;
}

}  // namespace

Scenario schema::load_with(ScriptReader reader, const std::string& file_or_name,
                           const Overrides& overrides) {
  Builder builder(reader);
  add_source(builder, find_source(file_or_name, {}));
  return finish(builder, overrides);
}

Scenario schema::from_toml_with(ScriptReader reader, std::string_view text) {
  if (std::ssize(text) > max_file_size.count) {
    throw InputError("the scenario is larger than the limit of 4 MiB");
  }
  Builder builder(reader);
  const bool complete = add_source(builder, {decode_text(text), "scenario", ""});
  return complete ? builder.finish_as_written() : builder.finish();
}

Scenario schema::replace_with(ScriptReader reader, const Scenario& scenario,
                              const Overrides& overrides) {
  Builder builder(reader, scenario);
  return finish(builder, overrides);
}

std::vector<CatalogItem> list_catalog(const std::string& catalog_file) {
  std::vector<CatalogItem> items;
  for (const std::string& name : built_in_names()) {
    const Source source = find_source(name, {});
    const std::optional<Node> description =
        parse_toml(source.text, source.label).take("description");
    items.push_back({"scenarios", name, description ? description->value() : ""});
  }
  std::ranges::move(catalog::Catalog(catalog_file).items(), std::back_inserter(items));
  return items;
}

}  // namespace pgwhatif
