// The value that one field points at, as text and as a number. Errors give the cause alone.
#pragma once

#include <optional>
#include <string>

#include "scenario/field.hpp"
#include "scenario/node.hpp"
#include "scenario/schema.hpp"

namespace pgwhatif::schema {

Type type_of(const Field& field);
bool is_optional(const Field& field);

std::string text_of(const Field& field);
std::optional<double> number_of(const Field& field);
/// How the field would write this number.
std::string text_for(const Field& field, double number);

/// Parses, stores and checks.
void store(const Field& field, const Node& node);
void store(const Field& field, const std::string& text);
void store(const Field& field, double number);

/// Throws InputError if the value is out of range.
void check(const Field& field);

}  // namespace pgwhatif::schema
