// The figures of a Result, rounded for reading, and text fitted to a page.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace pgwhatif {

inline constexpr std::size_t kPageWidth = 100;

/// Three significant digits, or all the whole ones: "0.612", "36.9", "16,030".
std::string format_number(double value);
/// Rounded to a whole number: "7", "16,030".
std::string format_count(double value);
/// From a share of one: "51%", "0.3%", "99.8%".
std::string format_percent(double share);
std::string format_ms(double milliseconds);
/// In seconds, or past two hours in hours or days.
std::string format_seconds(double seconds);
std::string format_size(double bytes);
std::string format_rate(double bytes_per_second);

/// Columns on a terminal, taking each code point as one.
std::size_t display_width(std::string_view text);
/// Replaces control characters, so that a name from a file cannot steer the terminal.
std::string printable(std::string_view text);
/// Lines of at most kPageWidth. `prefix` starts the first, and the others are indented to match.
std::string wrap(std::string_view text, std::string_view prefix = "");

}  // namespace pgwhatif
