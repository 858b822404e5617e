// The popularity of a relation's pages, given directly.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "access/bands.hpp"
#include "core/random.hpp"
#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::sim {

class Heat {
 public:
  Heat() = default;
  /// Of the relation's writes, or else of its reads.
  Heat(const std::vector<HeatClass>& classes, bool writes, std::int64_t pages);

  /// False if every page is as popular as any other.
  explicit operator bool() const { return !classes_.empty(); }
  /// A place in the relation, from 0 to 1.
  double draw(Random& random) const;
  /// How often that place is drawn, against a uniform choice.
  [[nodiscard]] double popularity(double place) const;
  /// Scattered classes lie side by side here, as if they were not.
  [[nodiscard]] Bands bands() const;
  [[nodiscard]] bool scattered() const { return std::ranges::any_of(classes_, &Class::scattered); }

 private:
  struct Class {
    double share;
    std::int64_t first;  // A page, or for a scattered class a rank.
    std::int64_t pages;
    bool scattered;
  };

  [[nodiscard]] std::int64_t times(std::int64_t value, std::int64_t factor) const {
    return static_cast<std::int64_t>(static_cast<__int128_t>(value) * factor % pages_);
  }

  std::vector<Class> classes_;
  std::int64_t pages_ = 1;
  // Multiplying by these turns a rank into its page, and back.
  std::int64_t to_page_ = 1;
  std::int64_t to_rank_ = 1;
};

}  // namespace pgwhatif::sim
