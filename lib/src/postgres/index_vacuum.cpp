#include "postgres/index_vacuum.hpp"

#include "access/wal_sizes.hpp"
#include "postgres/read_stream.hpp"

namespace pgwhatif::sim {

Task<> IndexVacuum::remove_dead(Backend& leader, VacuumPace& pace, Pass pass) {
  ++passes_;
  pass_ = pass;
  return share_out(leader, pace);
}

Task<> IndexVacuum::clean_up(Backend& leader, VacuumPace& pace) {
  pass_.reset();
  return share_out(leader, pace);
}

Task<> IndexVacuum::share_out(Backend& leader, VacuumPace& pace) {
  next_index_ = 0;
  leader_ = &leader;
  leader_pace_ = &pace;
  if (setup_.workers == 0 || !pass_) return take_indexes(leader);
  return setup_.crew->run(leader, setup_.workers,
                          [this](Backend& self) { return take_indexes(self); });
}

Task<> IndexVacuum::take_indexes(Backend& self) {
  std::optional<VacuumPace> own;
  VacuumPace& pace = &self == leader_ ? *leader_pace_ : own.emplace(context_, self, setup_.brake);
  const Table& table = setup_.table;
  while (next_index_ < table.indexes().size() && !setup_.gives_up()) {
    Index& index = *table.indexes()[next_index_++];
    const bool gin = index.shape().options.method == IndexMethod::gin;
    // What an index has left to do is in the last partition, which takes the new rows.
    const bool newest = setup_.partition == table.shape().partitions.last();
    if (pass_ ? gin && newest : newest || passes_ > 0) co_await index.clean_up(self);
    const BTree* tree = index.tree();
    if (tree == nullptr || !(pass_ || gin)) continue;
    for (const BlockRange blocks : leaves_of(*tree))
      co_await scan_leaves(self, pace, *tree, blocks);
  }
}

/// The leaves as loaded, and those added since, which all count as the last partition's.
std::vector<BlockRange> IndexVacuum::leaves_of(const BTree& index) const {
  const IndexShape& shape = index.shape();
  const std::int64_t first = shape.first_leaf(setup_.partition);
  const BlockRange loaded{first, first + shape.leaves_in(setup_.partition)};
  if (loaded.end < shape.leaves()) return {loaded};
  return {loaded, {loaded.end, index.leaves().pages()}};
}

Task<> IndexVacuum::scan_leaves(Backend& self, VacuumPace& pace, const BTree& index,
                                BlockRange blocks) {
  const bool gin = index.shape().options.method == IndexMethod::gin;
  ReadStream stream(context_,
                    gin ? ReadStream::Purpose::one_by_one : ReadStream::Purpose::maintenance,
                    pace.ring(),
                    VisibilityScan(context_.pool, index.leaves(), blocks, std::identity(), false,
                                   random_.fork("index")),
                    pass_ && &self == leader_ ? pass_->pins_held : 0);
  while (true) {
    Buffer* leaf = co_await stream.next(self);
    if (leaf == nullptr) break;
    if (pass_) clean_leaf(self, index, *leaf, blocks);
    co_await pace.finish_page(self, *leaf);
  }
}

void IndexVacuum::clean_leaf(Backend& self, const BTree& index, Buffer& leaf, BlockRange blocks) {
  if (setup_.reported != nullptr && passes_ == 1) setup_.reported->reveal_leaf(index.shape(), leaf);
  const Pass pass = pass_.value_or(Pass{});
  PageState& state = leaf.state;
  self.charge(state.items() * self.costs().vacuum_index_entry);
  const bool reached = static_cast<double>(block_of(leaf.page) - blocks.first) <
                       pass.reach * static_cast<double>(blocks.size());
  const double in_order = index.shape().correlation;
  const double share = (reached ? in_order : 0) + (1 - in_order) * pass.scattered_share;
  const double removable = state.removable_share(leaf.lsn, context_.transactions.horizon());
  const auto killed = static_cast<int>(random_.round(state.dead_hot * share));
  const auto removed =
      killed + static_cast<int>(random_.round(state.dead_indexed * share * removable));
  if (removed > 0) {
    state.dead_hot -= killed;
    state.dead_indexed -= removed - killed;
    self.charge(self.costs().vacuum_page);
    context_.log.log(self, wal_size::kVacuum + 2 * removed, leaf);
  }
  if (state.dead() == 0) state.wear = std::min(state.wear, Wear::changed);
  ++pages_done_;
}

}  // namespace pgwhatif::sim
