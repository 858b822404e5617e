#include "pgwhatif/observations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "scenario/node.hpp"
#include "scenario/tree.hpp"

namespace pgwhatif {
namespace {

using schema::child_key;
using schema::KeyError;
using schema::Node;
using schema::toml_string;

void refuse_unknown_keys(const Node& rest, const std::string& table, std::string_view known) {
  if (rest.children.empty()) return;
  const Node& node = rest.children.front();
  throw KeyError(child_key(table, node.name), fmt::format("unknown key; use {}", known),
                 node.place);
}

/// Runs `read`, and adds the key and the line to its errors.
auto at_key(const Node& node, const std::string& key, auto read) try {
  return read();
} catch (const KeyError&) {
  throw;
} catch (const InputError& error) {
  throw KeyError(key, error.what(), node.place);
}

std::string inline_toml(const Node& node) {
  if (node.kind == Node::Kind::value) return toml_string(node.text);
  const bool list = node.kind == Node::Kind::list;
  std::vector<std::string> items;
  items.reserve(node.children.size());
  for (const Node& child : node.children) {
    items.push_back((list ? "" : toml_string(child.name) + " = ") + inline_toml(child));
  }
  return (list ? "[" : "{") + join(items, ", ") + (list ? "]" : "}");
}

void read_overrides(const Node& table, const std::string& prefix, Overrides& overrides) {
  for (const Node& node : table.elements(Node::Kind::table)) {
    const std::string key = child_key(prefix, node.name);
    if (node.kind == Node::Kind::table && !key.ends_with("_latency")) {
      read_overrides(node, key, overrides);
    } else {
      overrides.emplace_back(key, node.kind == Node::Kind::value ? node.text : inline_toml(node));
    }
  }
}

Observation read_observation(Node node, const std::string& metric) {
  if (node.kind != Node::Kind::table)
    return {.metric = metric, .value = parse_number(node.value())};
  Observation observation{.metric = metric, .value = parse_number(node.take("value")->value())};
  if (const auto uncertainty = node.take("uncertainty")) {
    observation.uncertainty = parse_number(uncertainty->value());
    if (observation.uncertainty <= 0) throw InputError("the uncertainty must be above zero");
  }
  if (const auto source = node.take("source")) observation.source = source->value();
  refuse_unknown_keys(node, metric, "value, uncertainty and source");
  return observation;
}

void read_observed(const Node& table, const std::string& prefix, ObservedRun& run) {
  for (const Node& node : table.elements(Node::Kind::table)) {
    const std::string metric = child_key(prefix, node.name);
    if (node.kind == Node::Kind::table &&
        std::ranges::count(node.children, "value", &Node::name) == 0) {
      read_observed(node, metric, run);
    } else {
      run.observations.push_back(
          at_key(node, metric, [&] { return read_observation(node, metric); }));
    }
  }
}

ObservedRun read_run(Node node, std::size_t number) {
  node.elements(Node::Kind::table);
  ObservedRun run{.name = fmt::format("run {}", number)};
  if (const auto name = node.take("name")) run.name = name->value();
  if (const auto set = node.take("set")) read_overrides(*set, "", run.overrides);
  if (const auto observed = node.take("observed")) read_observed(*observed, "", run);
  refuse_unknown_keys(node, "runs", "name, set and observed");
  return run;
}

std::vector<ObservedRun> read_runs(std::string_view text, const std::string& source) {
  Node file = schema::parse_toml(text, source);
  const std::optional<Node> list = file.take("runs");
  if (!list) throw InputError(source + ": has no [[runs]], so it is not a file of observations");
  refuse_unknown_keys(file, "", "[[runs]]");
  std::vector<ObservedRun> runs;
  at_key(*list, "runs", [&] {
    for (const Node& node : list->elements(Node::Kind::list)) {
      runs.push_back(at_key(node, "runs", [&] { return read_run(node, runs.size() + 1); }));
    }
  });
  return runs;
}

}  // namespace

std::vector<ObservedRun> load_observations(const std::string& file) {
  return read_runs(read_text_file(file), file);
}

std::vector<ObservedRun> observations_from_toml(std::string_view text) {
  return read_runs(decode_text(text), "observations");
}

std::string to_toml(const std::vector<ObservedRun>& runs) {
  std::string text = runs.empty() ? "runs = []\n" : "";
  for (const ObservedRun& run : runs) {
    text += fmt::format("{}[[runs]]\nname = {}\n", text.empty() ? "" : "\n", toml_string(run.name));
    if (!run.overrides.empty()) text += "\n[runs.set]\n";
    for (const auto& [key, value] : run.overrides) {
      text += fmt::format("{} = {}\n", toml_string(key), toml_string(value));
    }
    text += "\n[runs.observed]\n";
    for (const auto& [metric, value, uncertainty, source] : run.observations) {
      text += fmt::format("{} = {{ value = {}{}{} }}\n", toml_string(metric), value,
                          uncertainty ? fmt::format(", uncertainty = {}", *uncertainty) : "",
                          source.empty() ? "" : ", source = " + toml_string(source));
    }
  }
  return text;
}

}  // namespace pgwhatif
