#include "postgres/row_places.hpp"

#include <algorithm>
#include <utility>

namespace pgwhatif::sim {

std::int64_t RowPlaces::block_of_new_row(std::int64_t key) const {
  const std::int64_t loaded_rows = shape_.options.rows;
  const double share = (static_cast<double>(key - loaded_rows) + 0.5) /
                       static_cast<double>(std::max(key + 1, key_count_) - loaded_rows);
  const std::int64_t added = fork_.pages() - loaded_pages_;
  return added == 0 ? loaded_pages_ - 1 : loaded_pages_ + static_cast<std::int64_t>(share * added);
}

std::int64_t RowPlaces::find(std::int64_t key) const {
  if (const Place& place = exact_[key % kExactRows]; place.key_after == key + 1) return place.block;
  const std::int64_t home = home_block(key);
  if (moved_to_new_pages_ + moved_to_old_pages_ == 0) return home;
  const std::uint64_t hash = scramble(key);
  const double rank = to_unit(hash) * std::min<double>(shape_.rows_per_page, key_count_);
  if (rank >= fork_.summary->most_moved_rows_per_page() ||
      rank >= fork_.summary->moved_rows_per_page(home))
    return home;
  const std::int64_t added = fork_.pages() - loaded_pages_;
  if (added > 0 &&
      reduce(scramble(hash), moved_to_new_pages_ + moved_to_old_pages_) >= moved_to_old_pages_) {
    return loaded_pages_ + stable_choice(hash, added);
  }
  return stable_choice(hash, loaded_pages_);
}

std::int64_t RowPlaces::add(std::int64_t block) {
  set(key_count_, block);
  return key_count_++;
}

void RowPlaces::move(std::int64_t key, std::int64_t from, std::int64_t to) {
  moved_ = true;
  const std::int64_t holder = exact_[key % kExactRows].key_after - 1;
  if (holder < 0 || holder == key) return set(key, to);
  count_move(key, from, to);
}

void RowPlaces::set(std::int64_t key, std::int64_t block) {
  const Place old = std::exchange(exact_[key % kExactRows], {key + 1, block});
  const std::int64_t other = old.key_after - 1;
  if (other >= 0 && other != key && other < shape_.options.rows && old.block != home_block(other)) {
    count_move(other, home_block(other), old.block);
  }
}

void RowPlaces::count_move(std::int64_t key, std::int64_t from, std::int64_t to) {
  if (from == home_block(key)) fork_.summary->note_moved_rows(from, 1);
  ++(to < loaded_pages_ ? moved_to_old_pages_ : moved_to_new_pages_);
}

}  // namespace pgwhatif::sim
