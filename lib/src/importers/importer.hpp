// What every importer is given, and what it adds to.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analytic/two_caches.hpp"
#include "importers/captured/records.hpp"
#include "importers/draft.hpp"
#include "importers/json_node.hpp"
#include "pgwhatif/import.hpp"

namespace pgwhatif::importers {

struct Source {
  std::string name{};
  std::string_view text{};
};
using Sources = std::span<const Source>;

struct Findings {
  ImportOptions options{};
  Draft draft{};
  std::vector<std::string> warnings{};
  std::vector<ObservedRun> benchmarks{};  ///< A run for each of pgbench's summaries.
  std::vector<Observation> load{};        ///< Taken beside the workload: by iostat, for example.
  std::vector<ObservedRun> other_runs{};  ///< Of VACUUM and checkpoints.
  std::optional<ObservedRun> vacuum{};    ///< The longest of those VACUUMs.
  std::optional<double> commits_per_s{};  ///< Between the snapshots.
  int version = 0;                        ///< PostgreSQL's. Zero: no file has told it.
  std::optional<Bytes> memory_hint{};     ///< The host's, as the settings suggest it.
  std::optional<CaptureRecords> capture{};
  double cpu_sightings = 0;  ///< Of clients on a CPU, in its samples.
  std::vector<RatePoint> load_curve{};
  std::vector<analytic::PageClass> page_classes{};  ///< At `commits_per_s`.
  /// The clients' misses in shared buffers per transaction, by relation, such as "orders.heap".
  std::map<std::string, double> misses{};
  struct Warned {
    std::size_t position = 0;  ///< In `warnings`.
    std::vector<std::string> sources{};
  };
  std::map<std::string, Warned> warned{};

  /// One text about several sources is one warning.
  void warn(const Source& source, std::string_view text);
  /// Adds to `load`, unless the value is not finite.
  void observe(const Source& source, const std::string& metric, double value,
               std::optional<double> uncertainty = std::nullopt);
  void set_version(int major, const Origin& origin);
  /// The scenario that the draft extends, or the defaults.
  [[nodiscard]] Scenario base() const;
  /// The draft, with what it extends.
  [[nodiscard]] std::string toml() const;
  /// Loads that, and so checks it.
  Scenario scenario() const;
  /// The user's value for a key.
  [[nodiscard]] std::optional<std::string> given(std::string_view key) const;
};

/// Reads the files, and applies the overrides.
Findings gather(const std::vector<std::string>& files, const ImportOptions& options);
/// Adds the scenario's file, the observations and the warnings to `imported`.
void write_out(Findings& findings, const std::vector<std::string>& files, Imported& imported);

Origin measured(const Source& source);
Origin assumed(const std::string& reason);
Observation observation(const Source& source, const std::string& metric, double value,
                        std::optional<double> uncertainty = std::nullopt);

/// The length of the object at the start of `text`, or all of it if the object does not end.
std::size_t json_object_length(std::string_view text);
/// The JSON objects with this member, whatever stands before, between and after them. Throws an
/// InputError if there is none, or one is damaged.
std::vector<JsonNode> json_documents(const Source& source, std::string_view member);

struct Statistics {
  double mean = 0;
  double error = 0;  ///< The standard error of the mean.
};
Statistics statistics_of(std::span<const double> values);

// Each kind of file has a test that recognises it, and an importer of all the files of that kind.

bool is_settings(std::string_view text);
void import_settings(Sources sources, Findings& findings);

bool is_snapshot(std::string_view text);
void import_snapshots(Sources sources, Findings& findings);

bool is_capture(std::string_view text);
void import_captures(Sources sources, Findings& findings);

bool is_pgbench_output(std::string_view text);
void import_pgbench_output(Sources sources, Findings& findings);

bool is_pgbench_log(std::string_view text);
void import_pgbench_logs(Sources sources, Findings& findings);

bool is_plan(std::string_view text);
void import_plans(Sources sources, Findings& findings);

bool is_iostat(std::string_view text);
void import_iostat(Sources sources, Findings& findings);

bool is_vacuum_log(std::string_view text);
bool has_usable_vacuum(const Source& source);
void import_vacuum_logs(Sources sources, Findings& findings);

bool is_checkpoint_log(std::string_view text);
void import_checkpoint_logs(Sources sources, Findings& findings);

bool is_fio_output(std::string_view text);
bool is_fsync_test(std::string_view text);
/// `table` is "storage.data" or "storage.wal".
void import_device(Sources sources, const std::string& table, Findings& findings);

}  // namespace pgwhatif::importers
