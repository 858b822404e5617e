#include "postgres/row_places.hpp"

#include <algorithm>

namespace pgwhatif::sim {
namespace {

std::uint64_t bit_of(std::int64_t key) { return std::uint64_t{1} << (key & 63); }

}  // namespace

std::int64_t RowPlaces::block_of_new_row(std::int64_t key) const {
  const std::int64_t loaded_rows = shape_.options.rows;
  const double share = (static_cast<double>(key - loaded_rows) + 0.5) /
                       static_cast<double>(std::max(key + 1, key_count_) - loaded_rows);
  const std::int64_t added = fork_.pages() - loaded_pages_;
  return added == 0 ? loaded_pages_ - 1 : loaded_pages_ + static_cast<std::int64_t>(share * added);
}

const RowPlaces::Place* RowPlaces::exact_place(std::int64_t key) const {
  if (!is_new(key) && (followed_ & bit_of(key)) == 0) return nullptr;
  const Place& place = exact_[key % kExactRows];
  return place.key_after == key + 1 ? &place : nullptr;
}

std::int64_t RowPlaces::block_of(std::int64_t key) const {
  if (const Place* place = exact_place(key)) return place->block;
  const std::int64_t home = home_block(key);
  if (moved_to_new_pages_ + moved_to_old_pages_ == 0 || (is_new(key) && !has_past_)) return home;
  const double moved = fork_.summary->moved_rows_per_page(home);
  if (moved == 0) return home;
  const std::uint64_t hash = scramble(key);
  if (to_unit(hash) * std::min<double>(shape_.rows_per_page, key_count_) >= moved) return home;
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
  if (is_new(key) || exact_place(key) != nullptr) set(key, to);
  if (from == home_block(key)) fork_.summary->note_moved_rows(from, 1);
  ++(to < loaded_pages_ ? moved_to_old_pages_ : moved_to_new_pages_);
}

void RowPlaces::follow(std::int64_t key) {
  set(key, block_of(key));
  if (!is_new(key)) followed_ |= bit_of(key);
}

void RowPlaces::count_past_moves(std::int64_t rows) {
  moved_to_new_pages_ += rows;
  has_past_ = true;
}

}  // namespace pgwhatif::sim
