#pragma once

#include <chrono>
#include <string>

#include "cli/verb.hpp"
#include "pgwhatif/simulate.hpp"
#include "pgwhatif/study.hpp"

namespace pgwhatif::cli {

/// A line on standard error, if that is a terminal. It is erased when the work is done, or when the
/// bar is destroyed.
class ProgressBar {
 public:
  explicit ProgressBar(const std::string& label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void update(double share);
  void erase();

  /// Both report to this bar, and stop on Ctrl-C. A study also follows --threads and --memory.
  RunControl run_control(const Invocation& invocation);
  StudyControl study_control(const Invocation& invocation);

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool on_terminal_;
  bool visible_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace pgwhatif::cli
