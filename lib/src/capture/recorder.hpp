// Each kind of reading, from the server into the file. capture.cpp decides when.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/capture_file.hpp"
#include "capture/heat.hpp"
#include "capture/host.hpp"
#include "capture/server.hpp"
#include "capture/waits.hpp"
#include "pgwhatif/capture.hpp"

namespace pgwhatif::recording {

/// Methods that read from the server throw QueryError.
class Recorder {
 public:
  /// Connects, and writes the file's opening. There is no file if that fails.
  Recorder(const std::string& path, const CaptureOptions& options, const std::stop_token& stop);

  [[nodiscard]] bool is_connected() { return server_.connection().is_open(); }
  void reconnect();

  void sample_waits();
  void sample_buffers();
  /// Returns whether a restart or reset has come since the last snapshot.
  bool record_counters();
  void record_snapshot();
  void record_heat();
  void record_plans();
  void close(bool interrupted);

  /// Only the first of each code is kept.
  void notify(const Notice& notice);
  [[nodiscard]] const std::vector<Notice>& notices() const { return notices_; }
  /// How long it takes for as many pages to enter shared buffers as they hold. Zero: not yet known.
  [[nodiscard]] double turnover_s() const { return turnover_s_; }

 private:
  Json take_snapshot();
  void add_shapes(Json& snapshot);
  /// Returns whether they break with the last ones.
  bool follow_totals(const Json& totals);
  void record(const std::string& kind, Json members);

  const CaptureOptions& options_;
  std::stop_token stop_;
  Server server_;
  std::optional<CaptureFile> file_;
  std::optional<HostProbe> host_;
  std::optional<HeatSamples> heat_;
  WaitSamples waits_;
  std::map<std::string, Json> shapes_;  ///< By statement. Null for one that is left out.
  std::vector<Notice> notices_;

  Json first_statements_;
  Json snapshot_;
  Json totals_;
  Clock::time_point totals_read_;
  Clock::time_point waits_began_;
  std::optional<Clock::time_point> buffers_read_;
  double last_time_ = 0;
  double turnover_s_ = 0;
};

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace pgwhatif::recording
