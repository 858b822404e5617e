#include <fmt/core.h>

#include <cmath>

#include "pgwhatif/scenario.hpp"
#include "scenario/fields/fields.hpp"
#include "scenario/origins.hpp"
#include "scenario/tree.hpp"
#include "scenario/value.hpp"

namespace pgwhatif {
namespace {

using namespace schema;

std::string toml_value(const Field& field, const std::string& text) {
  const Type type = type_of(field);
  const std::optional<double> number = number_of(field);
  // A TOML integer has 63 bits.
  const bool plain = type <= Type::number && number && std::abs(*number) < 9e18;
  return plain || (type == Type::latency && text.starts_with('{')) ? text : toml_string(text);
}

/// Elements of lists are many, so they leave their defaults out.
std::string values_of(const Fields& fields, const std::string& table_key) {
  const bool in_list = table_key.find('[') != std::string::npos;
  std::string lines;
  for (const Field& field : fields) {
    if (std::holds_alternative<Group>(field.target)) continue;
    const std::string text = text_of(field);
    if (in_list && text == parameter(child_key(table_key, field.name)).default_value) continue;
    lines += fmt::format("{} = {}\n", field.name, toml_value(field, text));
  }
  return lines;
}

std::string groups_of(const Scenario& scenario, const Fields& fields, const std::string& table_key,
                      const std::string& table_heading) {
  std::string lines;
  for (const Field& field : fields) {
    const auto* group = std::get_if<Group>(&field.target);
    if (group == nullptr) continue;
    const bool list = group->shape == Group::Shape::list;
    const std::string heading = child_key(table_heading, field.name);
    for (std::size_t index = 0; index < group->size(group->member); ++index) {
      const std::string key =
          child_key(table_key, list ? element_key(field.name, index) : field.name);
      Fields inner = group->open(group->member, index);
      std::string values;
      if (key == "postgres") {
        for (const auto& [name, value] : scenario.postgres.unmodelled) {
          // A program may list a setting there that has since become modelled.
          std::erase_if(inner, [&taken = name](const Field& each) { return each.name == taken; });
          values += fmt::format("{} = {}\n", toml_string(name), toml_string(value));
        }
      }
      values.insert(0, values_of(inner, key));
      if (list) {
        lines += fmt::format("\n[[{}]]\n{}", heading, values);
      } else if (!values.empty() || group->shape == Group::Shape::optional) {
        lines += fmt::format("\n[{}]\n{}", heading, values);
      }
      lines += groups_of(scenario, inner, key, heading);
    }
  }
  return lines;
}

}  // namespace

std::string to_toml(const Scenario& scenario) {
  const Fields fields = fields_to_read(scenario);
  std::string text =
      "# Every value is spelt out, so instance, profile, mix and script are only labels here.\n"
      "complete = true\n" +
      values_of(fields, "") + groups_of(scenario, fields, "", "");
  if (!scenario.origins.empty()) text += "\n[origins]\n";
  for (const auto& [key, origin] : scenario.origins) {
    text += fmt::format("{} = {}\n", toml_string(key), format_origin(origin));
  }
  return text;
}

}  // namespace pgwhatif
