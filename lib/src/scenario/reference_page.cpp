#include <fmt/core.h>

#include <map>

#include "core/text.hpp"
#include "scenario/fields/fields.hpp"
#include "scenario/postgres_settings.hpp"
#include "scenario/schema.hpp"
#include "scenario/tree.hpp"
#include "scenario/value.hpp"

namespace pgwhatif::schema {
namespace {

constexpr std::string_view introduction = R"(# Parameters

Every key of a scenario, generated from the schema by `scripts/update-reference`.
[Scenario files](scenarios.md) explains units, layers and origins.
)";

std::string allowed_values(const Field& field) {
  const Type type = type_of(field);
  if (type == Type::text) return "text";
  if (type == Type::boolean) return "true, false";
  if (const auto* choice = std::get_if<Choice>(&field.target)) {
    const std::vector<std::string_view> names = split(choice->names, ' ');
    return join({names.begin(), names.end()}, ", ");
  }
  const auto bound = [&](double number) {
    return type <= Type::number && number >= 1e7 ? fmt::format("{:.3g}", number)
                                                 : text_for(field, number);
  };
  std::string text = bound(field.range.minimum) + " to " + bound(field.range.maximum);
  if (type == Type::latency) text += ", or percentiles";
  if (is_optional(field)) text += field.postgres_unit.empty() ? ", or none" : ", or -1";
  if (!field.postgres_unit.empty() && type != Type::integer) {
    text += fmt::format("; a bare number counts {}", field.postgres_unit);
  }
  return text;
}

/// `seen` has the first heading of each table of rows, so that a repeated struct is listed once.
std::string sections(const Fields& fields, const std::string& table_key,
                     std::map<std::string, std::string>& seen) {
  std::string rows;
  for (const Field& field : fields) {
    if (std::holds_alternative<Group>(field.target)) continue;
    const std::string value = text_of(field);
    rows += fmt::format("| `{}` | {} | {} | {} |\n", field.name,
                        value.empty() ? "" : "`" + value + "`", allowed_values(field), field.help);
  }
  std::string text;
  if (!rows.empty()) {
    const auto [first, fresh] = seen.emplace(rows, table_key);
    if (!fresh) return fmt::format("\nIt has the keys of `{}`.\n", first->second);
    text = "\n| Key | Default | Values | Meaning |\n|---|---|---|---|\n" + rows;
  }
  for (const Field& field : fields) {
    const auto* group = std::get_if<Group>(&field.target);
    if (group == nullptr) continue;
    const std::string key = child_key(table_key, field.name);
    group->resize(group->member, 1);
    text +=
        group->shape == Group::Shape::list
            ? fmt::format("\n## `[[{}]]`\n\n{} Up to {}.\n", key, field.help, field.range.maximum)
            : fmt::format("\n## `[{}]`\n\n{}\n", key, field.help);
    text += sections(group->open(group->member, 0), key, seen);
  }
  return text;
}

std::string version_section() {
  std::string text =
      "\n## Older versions of PostgreSQL\n\n| Setting | Before version | Was |\n|---|---|---|\n";
  for (const SettingHistory& change : setting_history()) {
    text += fmt::format("| `{}` | {} | {} `{}` |\n", change.name, change.changed_in,
                        change.existed_before ? "by default" : "fixed at", change.value_before);
  }
  return text;
}

}  // namespace

std::string reference_page() {
  Scenario defaults;
  std::map<std::string, std::string> seen;
  return std::string(introduction) + sections(scenario_fields(defaults), "", seen) +
         version_section();
}

}  // namespace pgwhatif::schema
