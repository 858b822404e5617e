// TOML as a plain tree, which keeps the parser's heavy header in one file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pgwhatif/errors.hpp"

namespace pgwhatif::schema {

struct Node {
  enum class Kind : std::uint8_t { value, table, list };

  Kind kind = Kind::value;
  std::string name{};
  std::string text{};            ///< Of a value, whatever its TOML type.
  std::vector<Node> children{};  ///< In the order of the file.
  std::string place{};           ///< "FILE:LINE", or empty.

  /// Removes a child and returns it.
  std::optional<Node> take(std::string_view child);
  /// These throw InputError if the node is of another kind.
  const std::string& value() const;
  const std::vector<Node>& elements(Kind expected) const;
};

/// An error in the value of one key.
class KeyError : public InputError {
 public:
  KeyError(const std::string& key, const std::string& cause, const std::string& place = "")
      : InputError((place.empty() ? "" : place + ": ") + key + ": " + cause), key_(key) {}
  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// Throws InputError, which names `source` and the line.
Node parse_toml(std::string_view text, const std::string& source);

/// Takes a value that is written as an inline table or list, as `--set` allows, for what it is.
Node expand_inline(const Node& node);

/// In quotes, with TOML's escapes.
std::string toml_string(std::string_view text);

}  // namespace pgwhatif::schema
