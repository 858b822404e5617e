#include "studies/planning/threshold.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "core/time.hpp"
#include "estimate/steady_estimate.hpp"

namespace pgwhatif::planning {
namespace {

bool holds_by_estimate(const Case& asked) {
  const Targets& targets = asked.targets;
  const Result estimated = estimation::steady_estimate(at_rate(asked.scenario, targets.tps));
  return estimated.estimate->max_tps >= needed_tps(targets) &&
         (!targets.p99 || estimated.latency_ms.p99 <= to_milliseconds(*targets.p99));
}

struct Bracket {
  int length;
  int next;
  int holds = -1;
  int misses = length;
  int stride = 1;

  [[nodiscard]] bool is_open() const { return misses - holds > 1; }

  [[nodiscard]] Bracket after(bool held) const {
    Bracket closer = *this;
    (held ? closer.holds : closer.misses) = next;
    const int middle = (closer.holds + closer.misses) / 2;
    closer.next = held ? std::min(next + stride, middle) : std::max(next - stride, middle);
    closer.stride *= 3;
    return closer;
  }
};

}  // namespace

Threshold find_threshold(int length, const std::function<Case(int)>& case_at, Judge& judge) {
  const auto steps = std::views::iota(0, length);
  const auto expected = std::ranges::partition_point(
      steps, [&](int step) { return holds_by_estimate(case_at(step)); });
  Bracket bracket{length, std::max(0, static_cast<int>(expected - steps.begin()) - 1)};
  Threshold found;
  while (bracket.is_open()) {
    std::vector<Case> line;
    for (std::deque<Bracket> futures{bracket}; !futures.empty() && line.size() < judge.threads();
         futures.pop_front()) {
      if (!futures.front().is_open()) continue;
      line.push_back(case_at(futures.front().next));
      for (const bool held : {true, false}) futures.push_back(futures.front().after(held));
    }
    bracket = bracket.after((found.verdicts[bracket.next] = judge.assess(line)).meets());
  }
  found.first_miss = bracket.misses;
  return found;
}

}  // namespace pgwhatif::planning
