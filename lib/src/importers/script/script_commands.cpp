#include "importers/script/script_commands.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "importers/scan.hpp"

namespace pgwhatif::importers {
namespace {

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

/// The length of the comment, quoted text, command or single character at the start.
std::size_t token_length(std::string_view text) {
  if (text.starts_with("--")) return length_through(text, "\n", 0);
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("$$")) return length_through(text, "$$", 2);
  if (text[0] == '\'' || text[0] == '"') return length_through(text, text.substr(0, 1), 1);
  if (text[0] != '\\') return 1;
  std::size_t length = length_through(text, "\n", 0);
  while (length < text.size() && text.substr(0, length).ends_with("\\\n")) {
    length = length_through(text, "\n", length);
  }
  return length;
}

ScriptCommand backslash_command(std::string_view token, int line) {
  std::string text(token.substr(1));
  boost::replace_all(text, "\\\n", " ");
  const auto [name, arguments] =
      split_first_word(std::string_view(text).substr(0, text.find("--")));
  return {
      .line = line, .name = name.empty() ? "\\" : to_lower(name), .text = std::string(arguments)};
}

}  // namespace

std::vector<ScriptCommand> split_script(std::string_view text) {
  std::vector<ScriptCommand> commands;
  ScriptCommand statement;
  const auto end_statement = [&] {
    if (!statement.text.empty()) commands.push_back(statement);
    statement = {};
  };
  for (int line = 1; !text.empty();) {
    const std::string_view token = text.substr(0, token_length(text));
    if (token == ";" || token[0] == '\\') {
      end_statement();
      if (token != ";") commands.push_back(backslash_command(token, line));
    } else if (token.starts_with("--") || token.starts_with("/*") || trim(token).empty()) {
      if (!statement.text.empty()) statement.text += ' ';
    } else {
      if (statement.text.empty()) statement.line = line;
      statement.text += token;
    }
    line += static_cast<int>(std::ranges::count(token, '\n'));
    text.remove_prefix(token.size());
  }
  end_statement();
  return commands;
}

}  // namespace pgwhatif::importers
