#include "analytic/cache.hpp"

namespace pgwhatif::analytic {

double lifetime_for(double target, const std::function<double(double lifetime)>& figure,
                    double tolerance) {
  double low = 1e-6;
  double high = 1e15;
  while (high > (1 + tolerance) * low) {
    const double middle = std::sqrt(low * high);
    (figure(middle) < target ? low : high) = middle;
  }
  return low;
}

}  // namespace pgwhatif::analytic
