// When each reading is taken, and what happens when one fails.
#include "pgwhatif/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <thread>

#include "capture/pace.hpp"
#include "capture/recorder.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::recording {
namespace {

constexpr double kLongestSleepS = 0.1;
constexpr double kReconnectIntervalS = 1;

class Watch {
 public:
  Watch(const std::string& path, const CaptureOptions& options, const RunControl& control)
      : options_(options),
        control_(control),
        duration_s_(std::chrono::duration<double>(options.duration).count()),
        recorder_(path, options, control.stop) {}

  std::vector<Notice> run() {
    const double opening_s = seconds_since(std::exchange(start_, Clock::now()));
    snapshots_.taken(0, opening_s, snapshot_interval_s());
    while (now_s() < duration_s_ && !control_.stop.stop_requested()) {
      if (control_.progress) control_.progress(now_s() / duration_s_);
      const double next_s = recorder_.is_connected() ? take_due_readings() : reconnect();
      const double sleep_s = std::min(std::min(next_s, duration_s_) - now_s(), kLongestSleepS);
      std::this_thread::sleep_for(std::chrono::duration<double>(sleep_s));
    }
    finish();
    return recorder_.notices();
  }

 private:
  [[nodiscard]] double now_s() const { return seconds_since(start_); }

  // Intervals grow with the time so far, so that a capture that ends early has a series too.
  [[nodiscard]] double counters_interval_s() const { return std::clamp(now_s() / 60, 2.0, 300.0); }
  [[nodiscard]] double snapshot_interval_s() const { return std::clamp(now_s() / 4, 10.0, 1800.0); }
  [[nodiscard]] double buffers_interval_s() const {
    return std::clamp(std::min(recorder_.turnover_s() / 8, now_s() / 30), 1.0, 60.0);
  }
  /// Uneven, so as not to fall in step with the application.
  double waits_interval_s() { return std::uniform_real_distribution(0.1, 0.3)(random_); }

  template <class Reading>
  void attempt(const char* subject, const Reading& reading) {
    if (!recorder_.is_connected()) return;
    try {
      reading();
    } catch (const QueryError& error) {
      if (!recorder_.is_connected()) {
        return recorder_.notify(
            {.code = "connection_lost",
             .text = "the connection was lost, so the capture has a gap until it is back"});
      }
      const bool slow = error.sqlstate == "57014" || error.sqlstate == "55P03";
      recorder_.notify(
          {.code = fmt::format("{}_failed", subject),
           .text = fmt::format("reading the {} {} (SQLSTATE {}), so the capture has fewer of them",
                               subject, slow ? "timed out" : "failed", error.sqlstate)});
    }
  }

  template <class Reading>
  void take_if_due(const char* subject, Pace& pace, double interval_s, const Reading& reading) {
    const double began_s = now_s();
    if (began_s < pace.due_s() || control_.stop.stop_requested()) return;
    attempt(subject, reading);
    pace.taken(now_s(), now_s() - began_s, interval_s);
  }

  /// Returns when the next is due.
  double take_due_readings() {
    take_if_due("waits", waits_, waits_interval_s(), [&] { recorder_.sample_waits(); });
    take_if_due("buffers", buffers_, buffers_interval_s(), [&] { recorder_.sample_buffers(); });
    take_if_due("counters", counters_, counters_interval_s(), [&] {
      // What follows a reset needs a starting point of its own.
      if (recorder_.record_counters()) snapshots_.hasten();
    });
    take_if_due("snapshots", snapshots_, snapshot_interval_s(),
                [&] { recorder_.record_snapshot(); });
    return std::min({waits_.due_s(), buffers_.due_s(), counters_.due_s(), snapshots_.due_s()});
  }

  /// Returns when to go on.
  double reconnect() {
    if (now_s() < reconnect_s_) return reconnect_s_;
    try {
      recorder_.reconnect();
      counters_.hasten();
      return 0;
    } catch (const QueryError&) {
      return reconnect_s_ = now_s() + kReconnectIntervalS;
    }
  }

  void finish() {
    const bool interrupted = control_.stop.stop_requested();
    if (interrupted) {
      // First what is in memory: the command may be ended before the server has answered.
      recorder_.record_heat();
      recorder_.notify({.code = "interrupted",
                        .text = fmt::format("the capture was interrupted after {:.0f} s, and holds "
                                            "what was gathered until then",
                                            now_s())});
    }
    attempt("counters", [&] { recorder_.record_counters(); });
    bool has_last_snapshot = false;
    attempt("snapshots", [&] {
      recorder_.record_snapshot();
      has_last_snapshot = true;
    });
    if (!has_last_snapshot) recorder_.record_heat();
    if (options_.plans && !interrupted) attempt("plans", [&] { recorder_.record_plans(); });
    recorder_.close(interrupted);
    if (interrupted) throw Cancelled();
    if (control_.progress) control_.progress(1);
  }

  const CaptureOptions& options_;
  const RunControl& control_;
  double duration_s_;
  Clock::time_point start_ = Clock::now();
  Recorder recorder_;
  Pace waits_{50};
  Pace buffers_{50};
  Pace counters_{100};
  Pace snapshots_{100};
  double reconnect_s_ = 0;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace
}  // namespace pgwhatif::recording

std::vector<pgwhatif::Notice> pgwhatif::capture(const std::string& file,
                                                const CaptureOptions& options,
                                                const RunControl& control) {
  if (options.duration < std::chrono::seconds(1) || options.duration > std::chrono::days(7)) {
    throw InputError("a capture's duration must be between 1s and 7d");
  }
  // A capture cannot be taken again, so none is replaced.
  std::error_code ignored;
  if (std::filesystem::exists(file, ignored)) {
    throw InputError(file + ": already exists; choose another name, or remove it");
  }
  try {
    return recording::Watch(file, options, control).run();
  } catch (const recording::QueryError& error) {
    if (control.stop.stop_requested()) throw Cancelled();
    throw InputError(std::string("cannot read the server: ") + error.what());
  }
}
