#pragma once

#include <functional>
#include <stop_token>

#include "pgwhatif/units.hpp"

namespace pgwhatif {

/// How a study of many runs may use the machine. Its results do not depend on any of this.
struct StudyControl {
  int threads = 0;  ///< Zero: one for each core that the process may use.
  /// Runs start only while their estimated memory fits in this, though one always may. Zero:
  /// three quarters of the memory that the process may use.
  Bytes memory_budget{};
  /// Called several times a second, on the calling thread, with the share of the work that is done.
  std::function<void(double)> progress{};
  std::stop_token stop{};
};

}  // namespace pgwhatif
