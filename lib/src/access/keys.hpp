// Key distributions. Those that pgbench has take its parameters.
#pragma once

#include <cstdint>

#include "access/heat.hpp"
#include "core/random.hpp"
#include "pgwhatif/options/workload.hpp"

namespace pgwhatif::sim {

class Keys {
 public:
  Keys() = default;
  /// The table's `heat` takes the place of a uniform choice.
  Keys(const KeyOptions& options, std::int64_t loaded_rows, Heat heat = {})
      : options_(options), loaded_rows_(loaded_rows) {
    const bool uniform = options.distribution == KeyDistribution::uniform;
    if (uniform && options.first == 0 && options.last == 1 && loaded_rows > 0)
      heat_ = std::move(heat);
  }

  /// Makes each run of so many keys one choice, as they stand for one value.
  void group_by(double keys) { keys_per_choice_ = keys; }
  /// The head of a queue is not drawn: only the table knows it.
  [[nodiscard]] bool oldest() const { return options_.distribution == KeyDistribution::oldest; }
  [[nodiscard]] bool follows_heat() const { return static_cast<bool>(heat_); }
  /// A key below `rows`, the table's size now, or zero if it is empty.
  std::int64_t draw(Random& random, std::int64_t rows) const;
  /// How often a row at this place in the loaded table is drawn, against a uniform choice.
  [[nodiscard]] double popularity(double place) const;
  /// Over the loaded rows, with popular keys side by side even if they are `scattered`.
  [[nodiscard]] Bands bands() const;
  [[nodiscard]] bool scattered() const { return heat_ ? heat_.scattered() : options_.permuted; }
  [[nodiscard]] double keys_per_choice() const { return keys_per_choice_; }

 private:
  std::int64_t choose(Random& random, std::int64_t choices) const;
  std::int64_t draw_rank(Random& random, std::int64_t count) const;
  [[nodiscard]] double density(double rank_share) const;

  [[nodiscard]] std::vector<double> band_edges(double count) const;

  KeyOptions options_;
  std::int64_t loaded_rows_ = 0;
  double keys_per_choice_ = 1;
  Heat heat_;
};

}  // namespace pgwhatif::sim
