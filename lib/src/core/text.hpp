// Users' text files, and small string helpers.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "pgwhatif/units.hpp"

namespace pgwhatif {

/// Valid UTF-8 with "\n" line ends and no byte-order mark, from UTF-8, UTF-16 or Latin-1 with any
/// line ends. Throws InputError for binary data.
std::string decode_text(std::string_view bytes);

/// Reads and decodes a file or pipe. Throws InputError, which names it, if it is missing, binary
/// or larger than `limit`.
std::string read_text_file(const std::filesystem::path& path, Bytes limit = mebibytes(16));

/// Has `write` fill a temporary file, which then takes the place of `path`, so that a failure
/// leaves the old file. Throws InputError if the place cannot be written to.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(const std::filesystem::path&)>& write);
void write_file(const std::filesystem::path& path, std::string_view content);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
/// Keeps empty pieces, but empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

/// A user's text for a message: in quotes, cut short, and without control characters.
std::string quote(std::string_view text);

/// `; did you mean "NEAREST"?`, to end a message with, or nothing if no candidate is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace pgwhatif
