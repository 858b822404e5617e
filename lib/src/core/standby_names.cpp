#include "core/standby_names.hpp"

#include <algorithm>
#include <charconv>

#include "core/text.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif {
namespace {

constexpr std::string_view kSeparators = " \t\r\n(),\"";

[[noreturn]] void reject() {
  throw InputError("write it as in ANY 1 (standby1, standby2) or FIRST 1 (standby1, standby2)");
}

bool take(std::string_view& text, char symbol) {
  text = trim(text);
  if (!text.starts_with(symbol)) return false;
  text.remove_prefix(1);
  return true;
}

std::string take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(kSeparators));
  text.remove_prefix(word.size());
  return to_lower(word);
}

std::string take_name(std::string_view& text) {
  if (!take(text, '"')) {
    std::string word = take_word(text);
    if (word.empty() || word == "any" || word == "first") reject();
    return word;
  }
  std::string name;
  while (true) {
    const std::size_t end = text.find('"');
    if (end == std::string_view::npos) reject();
    name += text.substr(0, end);
    text.remove_prefix(end + 1);
    if (!text.starts_with('"')) return to_lower(name);
    name += '"';
    text.remove_prefix(1);
  }
}

/// Takes "ANY 2 (", if the text starts with anything of the kind.
bool take_method(std::string_view& text, StandbyNames& parsed) {
  std::string_view rest = text;
  std::string word = take_word(rest);
  parsed.any = word == "any";
  if (parsed.any || word == "first") word = take_word(rest);
  if (!take(rest, '(')) return false;
  const char* end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, parsed.count);
  if (stop != end || error != std::errc{}) reject();
  if (parsed.count < 1) throw InputError("the number of standbys must be at least 1");
  text = rest;
  return true;
}

}  // namespace

std::optional<int> StandbyNames::priority_of(std::string_view standby) const {
  const auto found = std::ranges::find_if(names, [lower = to_lower(standby)](const auto& name) {
    return name == "*" || name == lower;
  });
  if (found == names.end()) return std::nullopt;
  return static_cast<int>(found - names.begin());
}

StandbyNames parse_standby_names(std::string_view text) {
  if (trim(text).empty()) return {};
  StandbyNames parsed{.count = 1};
  const bool bracketed = take_method(text, parsed);
  parsed.names.push_back(take_name(text));
  while (take(text, ',')) parsed.names.push_back(take_name(text));
  if ((bracketed && !take(text, ')')) || !trim(text).empty()) reject();
  return parsed;
}

}  // namespace pgwhatif
