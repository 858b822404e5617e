// Shared buffers, where a page stays for one more turn of the clock hand with each use.
#pragma once

namespace pgwhatif::analytic {

/// The share of the time that a page is not in the buffers. It is wanted `uses` times in a turn of
/// the hand, at random, and is pinned `pins` times on each such occasion.
double absent_from_clock(double uses, double pins);

}  // namespace pgwhatif::analytic
