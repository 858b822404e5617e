#pragma once

#include <algorithm>
#include <optional>

namespace pgwhatif::recording {

/// When a reading is next due, in seconds of the capture. One that is slow is taken less often.
class Pace {
 public:
  /// The reading may take one part in `rest` of the time.
  explicit Pace(double rest) : rest_(rest) {}

  [[nodiscard]] double due_s() const { return due_s_; }
  void hasten() { due_s_ = 0; }

  void taken(double now_s, double cost_s, double interval_s) {
    // One slow answer among quick ones is chance.
    const double usual_s = std::min(cost_s, last_cost_s_.value_or(cost_s));
    last_cost_s_ = cost_s;
    due_s_ = now_s + std::max(interval_s - cost_s, rest_ * usual_s);
  }

 private:
  double rest_;
  double due_s_ = 0;
  std::optional<double> last_cost_s_;
};

}  // namespace pgwhatif::recording
