#include "cli/output.hpp"
#include "cli/sources.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/hdf5.hpp"
#include "results/json_codec.hpp"
#include "results/text_sections.hpp"
#include "results/text_table.hpp"
#include "scenario/schema.hpp"

namespace pgwhatif::cli {
namespace {

struct Input {
  std::string key;
  std::string value;
  std::string origin = "default";
  std::string source{};
};

void fields(Of<Input> auto& x, auto&& visit) {
  visit("key", x.key);
  visit("value", x.value);
  visit("origin", x.origin);
  visit("source", x.source);
}

std::vector<Input> inputs_of(const Scenario& scenario, bool with_defaults) {
  std::vector<Input> inputs;
  for (const std::string& key : schema::keys(scenario)) {
    if (key == "name" || key == "description") continue;
    const std::string value = schema::get_text(scenario, key);
    if (const auto origin = scenario.origins.find(key); origin != scenario.origins.end()) {
      const std::string kind(schema::name_of(origin->second.kind));
      inputs.push_back({key, value, kind, origin->second.source});
    } else if (with_defaults) {
      inputs.push_back({key, value});
    }
  }
  return inputs;
}

/// Sources are long and often shared, so they are footnotes.
std::string as_text(const Scenario& scenario, const std::vector<Input>& inputs) {
  TextTable table({"key", "origin", "value"});
  TextTable footnotes({">", ""});
  std::map<std::string, std::string> marks;
  for (const auto& [key, value, origin, source] : inputs) {
    if (!source.empty() && !marks.contains(source)) {
      const std::string mark = " [" + std::to_string(marks.size() + 1) + "]";
      marks[source] = mark;
      footnotes.add({mark, source});
    }
    table.add({key, source.empty() ? origin : origin + marks[source], value});
  }
  return title_of(scenario) + "\n" + table.render(2) +
         (footnotes.empty() ? "" : "\n" + footnotes.render(1));
}

ExitStatus show(const Invocation& invocation) {
  const std::string& source = invocation.operands.front();
  const bool json = invocation.has("json");
  if (json && invocation.has("toml")) throw InputError("give --json or --toml, not both");
  const bool wants_inputs =
      invocation.has("toml") || invocation.has("all") || invocation.has("set");
  if (is_result_file(source) && !wants_inputs) {
    const Result result = load_result(source);
    print(json ? to_json(result) + "\n" : to_text(result));
    warn(result.warnings);
    return ExitStatus::success;
  }
  const Scenario scenario = load_scenario(source, invocation.overrides());
  const std::vector<Input> inputs = inputs_of(scenario, invocation.has("all"));
  print(invocation.has("toml") ? to_toml(scenario)
        : json                 ? dump(encode(inputs)) + "\n"
                               : as_text(scenario, inputs));
  return ExitStatus::success;
}

}  // namespace

Verb show_verb() {
  return {
      .name = "show",
      .summary = "Print a scenario's values and their origins, or a saved result.",
      .operands = "SCENARIO|FILE.h5",
      .fewest_operands = 1,
      .most_operands = 1,
      .details =
          "Nothing is simulated. With --all, --toml or --set, a result file stands for the "
          "scenario that was run.",
      .options = {{"all", "", "Include the keys that have their defaults."},
                  {"toml", "", "Print a scenario file that stands alone."},
                  kSetOption,
                  kJsonOption},
      .examples = {"posette-gp3", "posette-gp3 --toml > my-server.toml", "hour.h5"},
      .run = show,
  };
}

}  // namespace pgwhatif::cli
