// Which candidates are worth simulating: by their estimates, corrected by those that have been.
#pragma once

#include <vector>

#include "studies/planning/screen.hpp"
#include "studies/planning/targets.hpp"

namespace pgwhatif::planning {

struct Attempt {
  const Candidate* candidate = nullptr;
  Guess guess{};
  Verdict verdict{};
};

class Evidence {
 public:
  Evidence(Screen& screen, const Targets& targets) : screen_(screen), targets_(targets) {}

  void add(const Candidate& candidate, Verdict verdict);
  [[nodiscard]] const std::vector<Attempt>& attempts() const { return attempts_; }
  [[nodiscard]] bool may_meet(const Candidate& candidate) const;

 private:
  [[nodiscard]] bool may_reach(const Guess& guess, const Candidate& candidate, bool at_best) const;
  [[nodiscard]] bool adds_too_little(const Candidate& candidate, const Attempt& missed) const;

  Screen& screen_;
  const Targets& targets_;
  std::vector<Attempt> attempts_;
};

}  // namespace pgwhatif::planning
