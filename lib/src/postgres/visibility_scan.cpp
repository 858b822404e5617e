#include "postgres/visibility_scan.hpp"

#include <algorithm>

#include "access/vacuum_rules.hpp"

namespace pgwhatif::sim {

VisibilityScan::VisibilityScan(const BufferPool& pool, Fork& fork, BlockRange blocks,
                               Required required, bool aggressive, Random random)
    : pool_(pool),
      fork_(fork),
      required_(std::move(required)),
      least_wear_(aggressive ? Wear::unfrozen : Wear::unsettled),
      random_(random),
      end_(blocks.end),
      next_(blocks.first) {}

void VisibilityScan::open_extent(std::int64_t block) {
  if (!open_.empty() && block < open_.back().end) return;
  pool_.open_extent(fork_, block);
  open_.push_back({block, fork_.summary->extent_end(block)});
}

std::int64_t VisibilityScan::find_needed() {
  const std::int64_t required = std::min(end_, required_(next_));
  for (std::int64_t block = next_; block < required;) {
    if (!fork_.summary->may_have(block, least_wear_)) {
      block = fork_.summary->extent_end(block);
      continue;
    }
    open_extent(block);
    if (pool_.peek(fork_.page(block), random_).wear >= least_wear_) return block;
    if (++block - next_ >= kShortestSkip) close_extents_before(block);
  }
  if (required < end_ && fork_.summary->may_have(required, least_wear_)) open_extent(required);
  return required;
}

void VisibilityScan::close_extents_before(std::int64_t block) {
  for (; !open_.empty() && open_.front().end <= block; open_.pop_front())
    pool_.close_extent(fork_, open_.front().first);
}

std::optional<PageRequest> VisibilityScan::operator()() {
  if (needed_ < next_) {
    needed_ = find_needed();
    if (needed_ - next_ >= kShortestSkip) next_ = needed_;
  }
  close_extents_before(next_ < end_ ? next_ : kMaxBlocks);
  if (next_ >= end_) return std::nullopt;
  return PageRequest{fork_.page(next_++)};
}

}  // namespace pgwhatif::sim
