// Samples of shared buffers, reduced as they arrive to how often each page comes in.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "capture/json.hpp"

namespace pgwhatif::recording {

struct SampledPage {
  std::int64_t file = 0;  ///< The file node of a main fork in this database. Negative for the rest.
  std::int64_t block = 0;
  std::uint32_t hash = 0;
  int usage = 0;
  bool dirty = false;
};

struct RelationFile {
  std::string relid{};
  std::int64_t pages = 0;
};

/// By file node.
using RelationFiles = std::map<std::int64_t, RelationFile>;

RelationFiles files_of(const Json& snapshot);

class HeatSamples {
 public:
  /// Past `most_pages` followed, the share is halved.
  explicit HeatSamples(std::int64_t buffers, std::size_t most_pages = 400'000);

  /// Pages whose hash is below it are followed.
  [[nodiscard]] std::uint64_t threshold() const { return threshold_; }
  /// `seconds` have passed since the last sample. With zero, this one only starts a series.
  void add(const std::vector<SampledPage>& sample, double seconds);

  [[nodiscard]] bool empty() const { return seconds_ == 0; }
  [[nodiscard]] double mean_interval_s() const { return seconds_ / (samples_ - 1); }
  /// The members of a `heat` record.
  [[nodiscard]] Json summary(const RelationFiles& files) const;

 private:
  struct Page {
    std::uint32_t hash = 0;
    int last_sample = 0;  ///< In which it was present, from 1.
    int usage = 0;
    bool dirty = false;
    int entries = 0, dirtyings = 0;
    double last_seen_s = 0, present_s = 0, dirty_s = 0, usage_s = 0;
  };
  using Place = std::pair<std::int64_t, std::int64_t>;  ///< File and block.
  struct PlaceHash {
    std::size_t operator()(const Place& place) const {
      return static_cast<std::size_t>(place.first) * 0x9e3779b97f4a7c15U + place.second;
    }
  };
  using Returns = std::vector<double>;

  [[nodiscard]] double share() const;
  void note_return(std::int64_t file, double away_s);
  void halve_share();
  [[nodiscard]] Json classes(const std::vector<const Page*>& pages) const;

  std::int64_t buffers_;
  std::size_t most_pages_;
  std::uint64_t threshold_;
  int samples_ = 0;
  double seconds_ = 0;
  std::unordered_map<Place, Page, PlaceHash> pages_;
  std::vector<Page*> present_;
  std::map<std::int64_t, Returns> returns_;  ///< By file.
};

}  // namespace pgwhatif::recording
