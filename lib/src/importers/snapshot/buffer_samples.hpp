// From a capture's samples of shared buffers to how often each part of a relation is wanted.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "importers/snapshot/activity.hpp"

namespace pgwhatif::importers::snapshot {

/// Pages of one extent that are wanted equally often. Rates are for one page, in a second.
struct SampledClass {
  double start = 0;  ///< Both are shares of the relation.
  double pages = 0;
  double uses = 0;
  double dirtyings = 0;
  double absent = 1;  ///< The share of the time.

  /// Such pages are used more often than their few entries show.
  [[nodiscard]] bool resident() const { return absent < 0.1; }
};

struct SampledRelation {
  std::vector<SampledClass> classes{};  ///< None if too few of its pages were seen to enter.
  bool scattered = false;               ///< Its extents are alike, so a class lies all over it.
  bool shows_writes = false;
};

class BufferSamples {
 public:
  BufferSamples() = default;
  /// From a `heat` record.
  explicit BufferSamples(const JsonNode& heat);

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] SampledRelation of(const Blocks& relation) const;

 private:
  double share_ = 0;
  double seconds_ = 0;
  std::map<std::string, JsonNode> relations_;
};

}  // namespace pgwhatif::importers::snapshot
