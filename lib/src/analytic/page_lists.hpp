// Linux's inactive and active lists, below shared buffers. Each is a queue that takes one common
// time to pass through, as a cache does in Che's approximation.
#pragma once

#include <span>

#include "analytic/two_caches.hpp"

namespace pgwhatif::analytic {

/// Pages alike, as the page cache sees them: it is asked for none while that stays in the buffers.
struct CachedPages {
  double pages = 1;
  double rate = 0;  ///< Of one page's uses.
  double stay_s = 0;
  double dirty_share = 0;  ///< Of the stays, those that end with a write into the page cache.
  double prefetches = 0;   ///< In a second while it is absent, by readahead for a neighbour.
};

struct ListTimes {
  double inactive_s = 0;
  double active_s = 0;
  double refault_s = 0;  ///< A page that is back within this long of its eviction starts active.
};

/// Of one page. Its shares of the time in each list, and what happens to it in a second.
struct ListState {
  double inactive = 0;
  double active = 0;
  double entries = 0;
  double misses = 0;
  double activations = 0;
};

ListState list_state(const CachedPages& page, const ListTimes& times);
/// `growth` is the new pages a second. Unlike what `caches` streams, they have no bound.
ListTimes list_times(std::span<const CachedPages> classes, const Caches& caches, double growth);

}  // namespace pgwhatif::analytic
