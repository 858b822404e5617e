// Che's approximation: a cache holds the pages that were used within one common lifetime.
// Uses and lifetimes may be in any one unit of time.
#pragma once

#include <cmath>
#include <functional>

namespace pgwhatif::analytic {

struct Cached {
  double pages = 0;
  double misses = 0;  ///< In a unit of time.
};

/// Of `pages` that share `uses` evenly.
inline Cached cached(double pages, double uses, double lifetime) {
  const double absent = std::exp(-uses * lifetime / pages);
  return {pages * (1 - absent), uses * absent};
}

/// The lifetime at which a figure that rises with it, such as the pages cached, reaches `target`.
/// It is short by up to `tolerance`, and from 1e-6 to 1e15: the longest if the target is never
/// reached.
double lifetime_for(double target, const std::function<double(double lifetime)>& figure,
                    double tolerance = 0.01);

}  // namespace pgwhatif::analytic
