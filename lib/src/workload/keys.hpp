// Key distributions. Those that pgbench has take its parameters.
#pragma once

#include <cstdint>

#include "core/random.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::sim {

class Keys {
 public:
  Keys(const KeyOptions& options, std::int64_t loaded_rows)
      : options_(options), loaded_rows_(loaded_rows) {}

  /// A key below `rows`, the table's size now, or zero if it is empty.
  std::int64_t draw(Random& random, std::int64_t rows) const;
  /// How often a row at this place in the loaded table is drawn, against a uniform choice.
  [[nodiscard]] double popularity(double place) const;

 private:
  std::int64_t draw_rank(Random& random, std::int64_t count) const;
  [[nodiscard]] double density(double rank_share) const;

  KeyOptions options_;
  std::int64_t loaded_rows_;
};

}  // namespace pgwhatif::sim
