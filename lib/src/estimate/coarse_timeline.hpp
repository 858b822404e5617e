#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace pgwhatif::estimation {

/// Many steps in few rows. A peak stays a peak.
class CoarseTimeline {
 public:
  enum class Keep : std::uint8_t { mean, highest, lowest };

  explicit CoarseTimeline(std::int64_t steps)
      : per_row_(std::max<std::int64_t>(1, steps / kRows)) {}

  void begin_step(double end_s) {
    if (in_row_ == per_row_ || rows_ == 0) {
      in_row_ = 0;
      ++rows_;
    }
    ++in_row_;
    add("time_s", Keep::highest, end_s);
  }

  void add(std::string_view name, Keep keep, double value) {
    auto found = columns_.find(name);
    if (found == columns_.end()) found = columns_.try_emplace(std::string(name)).first;
    std::vector<double>& column = found->second;
    if (column.size() < rows_) column.push_back(value);
    double& kept = column.back();
    if (keep == Keep::mean) kept += (value - kept) / static_cast<double>(in_row_);
    if (keep == Keep::highest) kept = std::max(kept, value);
    if (keep == Keep::lowest) kept = std::min(kept, value);
  }

  std::map<std::string, std::vector<double>> columns() && {
    return {std::move_iterator(columns_.begin()), std::move_iterator(columns_.end())};
  }

 private:
  static constexpr std::int64_t kRows = 1440;

  std::int64_t per_row_;
  std::int64_t in_row_ = 0;
  std::size_t rows_ = 0;
  std::map<std::string, std::vector<double>, std::less<>> columns_;
};

}  // namespace pgwhatif::estimation
