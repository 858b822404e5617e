#include "postgres/visibility_scan.hpp"

#include <algorithm>

namespace pgwhatif::sim {

VisibilityScan::VisibilityScan(const BufferPool& pool, const Fork& fork, BlockRange blocks,
                               std::int64_t shortest_skip, bool aggressive, Random random)
    : pool_(pool),
      fork_(fork),
      shortest_skip_(shortest_skip),
      aggressive_(aggressive),
      random_(random),
      end_(blocks.end),
      next_(blocks.first),
      cursor_(blocks.first) {}

VisibilityScan::Needed VisibilityScan::find_needed() {
  const Wear threshold = aggressive_ ? Wear::unfrozen : Wear::unsettled;
  while (cursor_ < end_) {
    if (cursor_ >= span_.end) span_ = fork_.summary->span_at(cursor_);
    const std::int64_t wanted = aggressive_ ? span_.stored_unfrozen : span_.stored_unsettled;
    if (wanted <= 0 && span_.resident == 0) {
      cursor_ = span_.end;
      continue;
    }
    const std::int64_t block = cursor_++;
    if (const Buffer* buffer = span_.resident > 0 ? pool_.find(fork_.page(block)) : nullptr) {
      if (buffer->state.wear >= threshold) return {block, Expect::anything};
      continue;
    }
    const std::int64_t rank = random_.below(std::max<std::int64_t>(1, span_.stored--));
    if (rank >= wanted) continue;
    --span_.stored_unfrozen;
    if (rank >= span_.stored_unsettled) return {block, Expect::changed};
    --span_.stored_unsettled;
    return {block, Expect::unsettled};
  }
  return {end_, Expect::anything};
}

std::optional<PageRequest> VisibilityScan::operator()() {
  if (needed_.block < next_) {
    needed_ = find_needed();
    if (needed_.block - next_ >= shortest_skip_) next_ = needed_.block;
  }
  if (next_ >= end_) return std::nullopt;
  const Expect expect = next_ == needed_.block ? needed_.expect : Expect::settled;
  return PageRequest{fork_.page(next_++), expect};
}

}  // namespace pgwhatif::sim
