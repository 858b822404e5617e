#include "scenario/schema.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "scenario/fields/fields.hpp"
#include "scenario/tree.hpp"
#include "scenario/value.hpp"

namespace pgwhatif::schema {
namespace {

/// Gives every list one element and every optional table a value.
void fill_groups(const Fields& fields) {
  for (const Field& field : fields) {
    if (const auto* group = std::get_if<Group>(&field.target)) {
      group->resize(group->member, 1);
      fill_groups(group->open(group->member, 0));
    }
  }
}

/// A field for every parameter, at its default.
const std::vector<Leaf>& default_leaves() {
  struct Specimen {
    Scenario scenario;
    std::vector<Leaf> values;
    Specimen() {
      fill_groups(scenario_fields(scenario));
      values = leaves(scenario_fields(scenario));
    }
  };
  static const Specimen specimen;
  return specimen.values;
}

std::string without_indexes(std::string_view key) {
  std::string pattern;
  for (const char letter : key) {
    if (!pattern.ends_with('[') || letter == ']') pattern += letter;
  }
  return pattern;
}

std::string unit_of(Type type) {
  if (type == Type::duration || type == Type::latency) return "s";
  if (type == Type::throughput) return "B/s";
  return type == Type::size ? "B" : "";
}

Parameter describe(const Leaf& leaf) {
  const Field& field = leaf.field;
  Parameter described{.key = without_indexes(leaf.key),
                      .type = type_of(field),
                      .unit = unit_of(type_of(field)),
                      .minimum = field.range.minimum,
                      .maximum = type_of(field) == Type::boolean ? 1 : field.range.maximum,
                      .optional = is_optional(field),
                      .default_value = text_of(field),
                      .help = std::string(field.help),
                      .shrinks = field.shrinks};
  if (const auto* choice = std::get_if<Choice>(&field.target)) {
    for (const auto name : split(choice->names, ' ')) described.choices.emplace_back(name);
  }
  return described;
}

template <typename Action>
auto with_key(std::string_view key, Action action) try {
  return action(std::string(key));
} catch (const KeyError&) {
  throw;
} catch (const InputError& error) {
  throw KeyError(std::string(key), error.what());
}

}  // namespace

const std::vector<Parameter>& parameters() {
  static const std::vector<Parameter> all = [] {
    std::vector<Parameter> described;
    for (const Leaf& leaf : default_leaves()) described.push_back(describe(leaf));
    return described;
  }();
  return all;
}

const Parameter& parameter(std::string_view key) {
  const auto found = std::ranges::find(parameters(), without_indexes(key), &Parameter::key);
  if (found != parameters().end()) return *found;
  std::vector<std::string> known;
  for (const Parameter& candidate : parameters()) known.push_back(candidate.key);
  throw KeyError(std::string(key), "unknown key" + suggestion(key, known));
}

std::vector<std::string> keys(const Scenario& scenario) {
  std::vector<std::string> found;
  for (Leaf& leaf : leaves(fields_to_read(scenario))) found.push_back(std::move(leaf.key));
  return found;
}

std::string get_text(const Scenario& scenario, std::string_view key) {
  return text_of(find_field(fields_to_read(scenario), std::string(key)));
}

std::optional<double> get_number(const Scenario& scenario, std::string_view key) {
  return number_of(find_field(fields_to_read(scenario), std::string(key)));
}

bool is_in_use(const Scenario& scenario, std::string_view key) {
  return find_field(fields_to_read(scenario), std::string(key)).in_use;
}

void set_number(Scenario& scenario, std::string_view key, double number) {
  with_key(key, [&](const std::string& name) {
    store(find_field(scenario_fields(scenario), name), number);
  });
}

std::string to_text(std::string_view key, double number) {
  return with_key(key, [&](const std::string& name) {
    return text_for(default_leaves()[&parameter(name) - parameters().data()].field, number);
  });
}

}  // namespace pgwhatif::schema
