// The files of models/, which the build compiles in.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace pgwhatif {

struct EmbeddedFile {
  std::string_view path;  ///< Under models/, such as "devices/aws.toml".
  std::string_view text;
};

/// Sorted by path.
std::span<const EmbeddedFile> embedded_files();

inline std::optional<std::string_view> embedded_text(std::string_view path) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.path == path) return file.text;
  }
  return std::nullopt;
}

}  // namespace pgwhatif
