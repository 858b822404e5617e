#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace pgwhatif {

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
