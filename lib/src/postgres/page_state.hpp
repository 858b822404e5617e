// What the model knows of a heap page or an index leaf: counts of its items, and the rules of
// heapam.c and pruneheap.c by which they change. Left out: which row is which. Each item takes the
// mean width.
#pragma once

#include <algorithm>
#include <cstdint>

#include "access/page_geometry.hpp"
#include "core/random.hpp"
#include "postgres/backend.hpp"

namespace pgwhatif::sim {

/// How far a page is from a settled state. Each level implies those before it.
enum class Wear : std::uint8_t {
  pristine,   ///< As loaded.
  changed,    ///< Vacuumed and frozen since.
  unfrozen,   ///< All-visible, but not frozen.
  unsettled,  ///< Not all-visible, or a leaf with dead entries: VACUUM has work here.
  unhinted,   ///< The next reader will set hint bits.
};

struct PageState {
  Lsn dead_since = 0;  ///< When the oldest dead version died.
  std::uint16_t live = 0;
  std::uint16_t dead_hot = 0;       ///< Versions that pruning removes without trace.
  std::uint16_t dead_indexed = 0;   ///< Versions that an index points to; in a leaf, such entries.
  std::uint16_t dead_pointers = 0;  ///< What pruning leaves of those, until VACUUM.
  std::uint16_t redirects = 0;      ///< One for each row that has had a HOT update.
  Wear wear = Wear::pristine;

  [[nodiscard]] int dead() const { return dead_hot + dead_indexed; }
  [[nodiscard]] int items() const { return live + dead(); }
  [[nodiscard]] int pointers() const { return items() + dead_pointers + redirects; }

  void add_row() {
    ++live;
    wear = Wear::unhinted;
  }

  /// A HOT update: the row stays, and its old version dies.
  void supersede(Lsn lsn, Random& random) {
    note_death(lsn);
    ++dead_hot;
    if (random.below(live) >= redirects) ++redirects;
  }

  /// A delete, or the first half of any other update.
  void remove_row(Lsn lsn, Random& random) {
    note_death(lsn);
    ++dead_indexed;
    if (redirects > 0 && random.below(live) < redirects) --redirects;
    --live;
  }

  /// The share of the dead versions that no snapshot needs, if they died evenly up to `page_lsn`.
  [[nodiscard]] double removable_share(Lsn page_lsn, Lsn horizon) const {
    if (dead() == 0 || dead_since > horizon) return 0;
    if (page_lsn <= horizon) return 1;
    return static_cast<double>(horizon - dead_since) / static_cast<double>(page_lsn - dead_since);
  }

  struct Pruned {
    int hot = 0;
    int indexed = 0;
    [[nodiscard]] int total() const { return hot + indexed; }
  };

  Pruned prune(double share, Lsn horizon) {
    const Pruned pruned{static_cast<int>(nearest(dead_hot * share)),
                        static_cast<int>(nearest(dead_indexed * share))};
    dead_hot -= pruned.hot;
    dead_indexed -= pruned.indexed;
    dead_pointers += pruned.indexed;
    if (pruned.total() > 0) dead_since = horizon + 1;
    return pruned;
  }

 private:
  void note_death(Lsn lsn) {
    if (dead() == 0) dead_since = lsn;
    // Rows reach their pages by chance rather than by address, so a page may be asked for a row
    // when it has none left.
    live = std::max<std::uint16_t>(live, 1);
    wear = Wear::unhinted;
  }
};

/// The room on a relation's pages.
struct PageLayout : PageGeometry {
  [[nodiscard]] int gap(const PageState& page) const {
    const auto items = static_cast<int>(page.items() * item_bytes);
    return std::max(0, usable_bytes - items - page.pointers() * kPointerBytes);
  }
  [[nodiscard]] int free_bytes(const PageState& page) const {
    return page.pointers() >= max_pointers ? 0 : gap(page) - kPointerBytes;
  }
  /// Of an item that is `excess` bytes wider than the mean.
  [[nodiscard]] bool fits_version(const PageState& page, int excess = 0) const {
    return free_bytes(page) >= item_bytes + excess;
  }
  [[nodiscard]] bool fits_new_row(const PageState& page, int excess = 0) const {
    return page.pointers() == 0 ||
           fits_version(page, excess + (page.items() == 0 ? 0 : reserve_bytes));
  }
  /// heap_page_prune_opt's test of whether pruning is worth the trouble.
  [[nodiscard]] bool nearly_full(const PageState& page) const {
    return free_bytes(page) <
           std::max<double>(std::max(reserve_bytes, int{kPageSize / 10}), item_bytes);
  }
};

}  // namespace pgwhatif::sim
