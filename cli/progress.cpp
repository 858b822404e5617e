#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "cli/output.hpp"
#include "pgwhatif/frontend/layout.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval{100};
constexpr int kBarWidth = 24;
constexpr int kMostThreads = 1024;

}  // namespace

ProgressBar::ProgressBar(const std::string& label)
    : label_(printable(label)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressBar::update(double share) {
  if (share >= 1) return erase();
  if (!on_terminal_ || Clock::now() - drawn_ < kRedrawInterval) return;
  drawn_ = Clock::now();
  visible_ = true;
  const double elapsed_s = std::chrono::duration<double>(drawn_ - start_).count();
  const bool can_estimate = elapsed_s > 1 && share > 0.02;
  note(fmt::format(
      "\r{:.30} ▕{:<{}}▏{:3.0f}%{}\033[K", label_, bar(share, kBarWidth), kBarWidth, 100 * share,
      can_estimate ? fmt::format(", {:.0f} s left", elapsed_s * (1 / share - 1)) : ""));
}

void ProgressBar::erase() {
  if (std::exchange(visible_, false)) note("\r\033[K");
}

RunControl ProgressBar::run_control(const Invocation& invocation) {
  return {.progress = [this](double share) { update(share); }, .stop = invocation.stop};
}

StudyControl ProgressBar::study_control(const Invocation& invocation) {
  return {.threads = invocation.integer("threads", 1, kMostThreads).value_or(0),
          .memory_budget = invocation.parsed("memory", parse_bytes).value_or(Bytes{}),
          .progress = run_control(invocation).progress,
          .stop = invocation.stop};
}

}  // namespace pgwhatif::cli
