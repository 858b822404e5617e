// Users' text files, and small string helpers.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "pgwhatif/frontend/text.hpp"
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

std::string to_lower(std::string_view text);

}  // namespace pgwhatif
