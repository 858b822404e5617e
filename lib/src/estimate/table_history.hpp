// The tables over days: rows that come and go, autovacuum's passes, and the files that result.
#pragma once

#include <optional>
#include <vector>

#include "estimate/load_table.hpp"

namespace pgwhatif::estimation {

class TableHistory {
 public:
  explicit TableHistory(const Server& server);

  /// The step ends at `now_s`. No table is left below `least_growth` times its first rows, if that
  /// is above one.
  void advance(const Server& server, const Load& load, double now_s, double step_s,
               double least_growth);

  [[nodiscard]] double rows(std::size_t table) const { return tables_[table].rows; }
  [[nodiscard]] double dead_rows() const;
  [[nodiscard]] double live_bytes() const;
  /// Files do not shrink.
  [[nodiscard]] double file_bytes() const;
  /// When dead rows first got out of hand in some table.
  [[nodiscard]] const std::optional<Milestone>& fell_behind() const { return fell_behind_; }

 private:
  struct Pass {
    double removes = 0;
    double seconds = 0;
  };
  struct Table {
    double row_bytes = 0;  // With its index entries.
    double first_rows = 0;
    double rows = 0;
    double dead = 0;
    double most_versions = 0;
    double pass_left_s = 0;
    double removing = 0;
    Pass timed{};  // The last one that was worked out, which serves for those like it.
  };

  void vacuum(const Server& server, const Load& load, std::size_t number, double dying,
              double now_s, double step_s);

  std::vector<Table> tables_;
  double first_bytes_;
  int workers_busy_ = 0;
  std::optional<Milestone> fell_behind_;
};

}  // namespace pgwhatif::estimation
