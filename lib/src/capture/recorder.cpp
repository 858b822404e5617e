#include "capture/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "capture/findings.hpp"
#include "capture/plans.hpp"
#include "capture/statement_shape.hpp"
#include "core/units.hpp"
#include "importers/snapshot/snapshot_sql.hpp"
#include "pgwhatif/frontend/version.hpp"

namespace pgwhatif::recording {
namespace {

constexpr int kFormatVersion = 1;
constexpr std::array kStatementLists{"statements", "nested_statements"};

bool is_monitoring(const std::string& text) {
  return text.find(importers::kOwnStatementMark) != std::string::npos ||
         text.find("pg_stat_") != std::string::npos;
}

}  // namespace

Recorder::Recorder(const std::string& path, const CaptureOptions& options,
                   const std::stop_token& stop)
    : options_(options), stop_(stop), server_(Connection(options.connection, stop)) {
  reconnect();
  snapshot_ = take_snapshot();
  first_statements_ = member(snapshot_, "statements");
  file_.emplace(path);
  file_->append("header",
                {{"pgwhatif_capture", kFormatVersion},
                 {"pgwhatif", version()},
                 {"duration_s", std::chrono::duration<double>(options.duration).count()}});
  file_->append("snapshot", snapshot_);
  const Json host = host_ ? host_->read() : Json();
  if (host_) record("host", host);
  for (const Notice& notice : blind_spots(server_.facts(), snapshot_, host)) notify(notice);
}

void Recorder::reconnect() {
  server_.connect();
  host_ = HostProbe::find(server_.facts());
  if (!heat_) heat_.emplace(server_.facts().buffers);
  buffers_read_.reset();
}

void Recorder::sample_waits() {
  if (waits_.empty()) waits_began_ = Clock::now();
  waits_.add(server_.activity());
}

void Recorder::sample_buffers() {
  if (server_.facts().buffer_view.empty()) return;
  // After a sample that failed, the next starts a new series.
  const std::optional<Clock::time_point> last = std::exchange(buffers_read_, std::nullopt);
  const std::vector<SampledPage> pages = server_.buffers(heat_->threshold());
  const double seconds = last ? seconds_since(*last) : 0;
  buffers_read_ = Clock::now();
  heat_->add(pages, seconds);
}

bool Recorder::follow_totals(const Json& totals) {
  std::vector<Notice> breaks;
  if (!totals_.is_null()) {
    breaks = breaks_in_totals(totals_, totals);
    const double seconds = number_of(totals, "time") - number_of(totals_, "time");
    const double entered = number_of(member(totals, "bgwriter"), "buffers_alloc") -
                           number_of(member(totals_, "bgwriter"), "buffers_alloc");
    if (seconds > 1 && entered >= 0) {
      turnover_s_ = server_.facts().buffers * seconds / std::max(entered, 1.0);
    }
  }
  totals_ = Json::object();
  for (const char* key : {"time", "started", "database", "wal", "checkpointer", "bgwriter"}) {
    totals_[key] = member(totals, key);
  }
  totals_read_ = Clock::now();
  last_time_ = number_of(totals, "time");
  for (const Notice& notice : breaks) notify(notice);
  return !breaks.empty();
}

bool Recorder::record_counters() {
  if (!waits_.empty()) {
    record("waits", std::exchange(waits_, {}).summary(seconds_since(waits_began_)));
  }
  const Json totals = server_.totals();
  file_->append("counters", totals);
  const bool broken = follow_totals(totals);
  if (host_) record("host", host_->read());
  return broken;
}

void Recorder::add_shapes(Json& snapshot) {
  // Texts are fetched once, and shapes kept only while the server keeps their statements.
  std::map<std::string, Json> shapes;
  std::vector<std::string> unknown;
  for (const char* list : kStatementLists) {
    for (const Json& statement : snapshot[list]) {
      const std::string id = text_of(statement, "id");
      if (const auto known = shapes_.find(id); known != shapes_.end()) {
        shapes.insert(*known);
      } else {
        unknown.push_back(id);
      }
    }
  }
  const CatalogNames names(snapshot);
  for (const auto& [id, text] : server_.statement_texts(unknown)) {
    shapes[id] = is_monitoring(text) ? Json() : shape_of(text, names);
  }
  shapes_ = std::move(shapes);
  for (const char* list : kStatementLists) {
    Json shaped;
    for (Json& statement : snapshot[list]) {
      const auto shape = shapes_.find(text_of(statement, "id"));
      if (shape == shapes_.end() || shape->second.is_null()) continue;
      statement.update(shape->second);
      shaped.push_back(std::move(statement));
    }
    snapshot[list] = std::move(shaped);
  }
}

Json Recorder::take_snapshot() {
  const Clock::time_point asked = Clock::now();
  Json snapshot = server_.shapeless_snapshot();
  add_shapes(snapshot);
  follow_totals(snapshot);
  totals_read_ = asked;
  return snapshot;
}

void Recorder::record_snapshot() {
  Json snapshot = take_snapshot();
  file_->append("snapshot", snapshot);
  for (const Notice& notice : breaks_in_statements(snapshot_, snapshot)) notify(notice);
  snapshot_ = std::move(snapshot);
  record_heat();
  file_->keep_bounded();
}

void Recorder::record_heat() {
  if (heat_->empty()) return;
  record("heat", heat_->summary(files_of(snapshot_)));
  if (turnover_s_ > 0 && heat_->mean_interval_s() > turnover_s_ / 2) {
    notify({.code = "buffers_sampled_slowly",
            .text = fmt::format(
                "shared buffers turn over in {} s, but can be sampled only every {} "
                "s at a low cost, so pages that stay briefly are undercounted",
                format_rounded(turnover_s_), format_rounded(heat_->mean_interval_s()))});
  }
}

void Recorder::record_plans() {
  GenericPlans found = plan_statements(server_, first_statements_, snapshot_, stop_);
  const int missing = found.wanted - static_cast<int>(found.plans.size());
  record("plans", {{"plans", std::move(found.plans)}});
  if (missing == 0) return;
  notify({.code = "plans_missing",
          .text = fmt::format("{} of {} statements have no plan: the role needs their privileges "
                              "and search_path, and the types of their parameters must be clear",
                              missing, found.wanted)});
}

void Recorder::close(bool interrupted) {
  record("end", {{"reason", interrupted ? "interrupted" : "finished"}});
  if (!interrupted) file_->compact();
}

void Recorder::notify(const Notice& notice) {
  if (std::ranges::find(notices_, notice.code, &Notice::code) != notices_.end()) return;
  notices_.push_back(notice);
  record("notice", {{"code", notice.code}, {"text", notice.text}});
  if (options_.on_notice) options_.on_notice(notice);
}

void Recorder::record(const std::string& kind, Json members) {
  // The server's clock, which this machine's need not match.
  members["time"] = last_time_ + seconds_since(totals_read_);
  file_->append(kind, members);
}

}  // namespace pgwhatif::recording
