// Figures and text laid out for a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pgwhatif {

/// Three significant digits, or all the whole ones: "0.612", "36.9", "16,030".
std::string format_number(double value);
/// In seconds, or past two hours in hours or days.
std::string format_seconds(double seconds);
std::string format_size(double bytes);

/// Replaces control characters, so that a name from a file cannot steer the terminal.
std::string printable(std::string_view text);
/// Lines that fit the page. `prefix` starts the first, and the others are indented to match.
std::string wrap(std::string_view text, std::string_view prefix = "");

/// A horizontal bar for a share of one.
std::string bar(double share, int full_width);

/// Rows of text in aligned columns.
class TextTable {
 public:
  using Row = std::vector<std::string>;

  /// A heading that starts with '>' aligns its column to the right. If every heading is otherwise
  /// empty, the table has no heading line.
  explicit TextTable(Row headings);

  /// A row may have fewer cells than there are columns. An empty one is a blank line.
  void add(Row cells);
  bool empty() const { return rows_.size() == heading_lines_; }

  /// A last column that is aligned to the left wraps at the edge of the page.
  std::string render(std::size_t indent = 0) const;

 private:
  std::vector<bool> right_aligned_;
  std::vector<Row> rows_;
  std::size_t heading_lines_ = 0;
};

}  // namespace pgwhatif
