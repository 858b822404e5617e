#include "core/text.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <numeric>
#include <system_error>
#include <utility>

#include "core/machine.hpp"
#include "core/units.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif {
namespace {

namespace fs = std::filesystem;

bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

void append_utf8(std::string& text, char32_t point) {
  constexpr std::array lead_bits{0x00, 0xC0, 0xE0, 0xF0};
  int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  text += static_cast<char>(lead_bits.at(following) | (point >> (6 * following)));
  while (following-- > 0) text += static_cast<char>(0x80 | ((point >> (6 * following)) & 0x3F));
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at + !big_endian]) << 8 |
           static_cast<unsigned char>(bytes[at + big_endian]);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t point = unit(at);
    if (point >> 10 == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10 == 0x37) {
      at += 2;
      point = 0x10000 + ((point & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    append_utf8(text, point >> 11 == 0x1B ? U'\uFFFD' : point);
  }
  return text;
}

/// The length of the UTF-8 character that starts `bytes`, or zero if none does.
std::size_t character_length(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return 1;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || bytes.size() < length) return 0;
  if (!std::ranges::all_of(bytes.substr(1, length - 1), is_continuation)) return 0;
  const int pair = lead << 8 | static_cast<unsigned char>(bytes[1]);
  const bool overlong = (lead == 0xE0 && pair < 0xE0A0) || (lead == 0xF0 && pair < 0xF090);
  const bool no_character = (lead == 0xED && pair >= 0xEDA0) || pair >= 0xF490;
  return overlong || no_character ? 0 : length;
}

/// Moves one character to `text`, taking a stray byte as Latin-1.
void move_character(std::string_view& bytes, std::string& text) {
  const std::size_t length = character_length(bytes);
  if (length == 0) append_utf8(text, static_cast<unsigned char>(bytes.front()));
  text += bytes.substr(0, length);
  bytes.remove_prefix(std::max<std::size_t>(length, 1));
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t substitution = diagonal + (letter != to[column - 1]);
      diagonal = row[column];
      row[column] = std::min({substitution, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string decode_text(std::string_view bytes) {
  // UTF-16 without a mark shows itself by the zero half of its first character.
  std::string converted;
  if (bytes.size() >= 2) {
    const bool big_endian = bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0);
    if (big_endian || bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) {
      converted = from_utf16(bytes, big_endian);
      bytes = converted;
    }
  }
  while (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.find('\0') != std::string_view::npos) throw InputError("holds binary data, not text");

  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    if (bytes.front() == '\r') {
      text += '\n';
      bytes.remove_prefix(bytes.starts_with("\r\r\n") ? 3 : bytes.starts_with("\r\n") ? 2 : 1);
    } else {
      move_character(bytes, text);
    }
  }
  return text;
}

std::string read_text_file(const fs::path& path, Bytes limit) try {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("cannot be read: " + last_error());
  const std::string too_large = "is larger than the limit of " + format_rounded(limit);
  std::error_code unknown;  // A pipe has no size.
  if (const std::uintmax_t size = fs::file_size(path, unknown); !unknown) {
    if (std::cmp_greater(size, limit.count)) throw InputError(too_large);
    constexpr std::uintmax_t kCopies = 4;  // While it grows, and while it is decoded.
    if (size > 1 << 20 && std::cmp_greater(kCopies * size, usable_memory().count)) {
      throw InputError(fmt::format("is too large for the {} of memory that this process may use",
                                   format_rounded(usable_memory())));
    }
  }
  std::string bytes;
  std::array<char, 16'384> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    bytes.append(block.data(), file.gcount());
    if (std::ssize(bytes) > limit.count) throw InputError(too_large);
  }
  if (file.bad()) throw InputError("cannot be read: " + last_error());
  return decode_text(bytes);
} catch (const InputError& error) {
  throw InputError(fmt::format("{}: {}", path.string(), error.what()));
}

void replace_file(const fs::path& path, const std::function<void(const fs::path&)>& write) {
  const auto refuse = [&](const std::string& cause) {
    return InputError(fmt::format("{}: cannot be written: {}", path.string(), cause));
  };
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::is_directory(old) || !path.has_filename()) throw refuse("it is a directory");
  if (fs::is_other(old)) return write(path);  // A pipe or device must not be replaced.

  const fs::path target = fs::exists(old) ? fs::canonical(path) : path;
  const fs::path temporary = fmt::format("{}.{}.tmp", target.string(), gettid());
  if (!std::ofstream(temporary)) throw refuse(last_error());
  try {
    write(temporary);
    if (fs::exists(old)) fs::permissions(temporary, old.permissions());
    fs::rename(temporary, target);
  } catch (...) {
    fs::remove(temporary, error);
    throw;
  }
}

void write_file(const fs::path& path, std::string_view content) {
  replace_file(path, [&](const fs::path& temporary) {
    std::ofstream file(temporary, std::ios::binary);
    file << content;
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category(), path.string());
  });
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 80;
  std::string shown;
  while (!text.empty() && shown.size() < longest) move_character(text, shown);
  std::ranges::replace_if(
      shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, '?');
  return fmt::format("\"{}{}\"", shown, text.empty() ? "" : "...");
}

std::string suggestion(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string wanted = to_lower(name.substr(0, 200));
  std::size_t least = std::max<std::size_t>(2, wanted.size() / 2) + 1;
  std::string nearest;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(wanted, to_lower(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean {}?", quote(nearest));
}

}  // namespace pgwhatif
