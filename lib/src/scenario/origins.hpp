// [origins]: where the values of a file came from.
#pragma once

#include <map>
#include <string>

#include "pgwhatif/scenario.hpp"
#include "scenario/node.hpp"

namespace pgwhatif::schema {

using Origins = std::map<std::string, Origin>;

/// Takes the table "origins" out of `file`. Its keys name a value, a table or list, or "*".
Origins take_origins(Node& file);

/// The entry that most narrowly covers `key`; without one, the value is given.
Origin origin_for(const Origins& origins, const std::string& key);

/// As a TOML value.
std::string format_origin(const Origin& origin);

}  // namespace pgwhatif::schema
