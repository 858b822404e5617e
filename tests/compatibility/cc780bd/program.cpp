// Uses every installed header. It runs in this folder, and its argument is a file to write.
#include <iostream>
#include <pgwhatif/calibrate.hpp>
#include <pgwhatif/hdf5.hpp>
#include <pgwhatif/import.hpp>
#include <pgwhatif/intervals.hpp>
#include <pgwhatif/plan.hpp>
#include <pgwhatif/simulate.hpp>
#include <stdexcept>

namespace {

using namespace pgwhatif;
using namespace std::chrono_literals;

void check(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

Scenario by_name() {
  const Operation update{.kind = OperationKind::update,
                         .table = "orders",
                         .rows = 2,
                         .keys = {.distribution = KeyDistribution::hot_set, .hot_rows = 0.2},
                         .adjacent = true,
                         .time = 5us};
  return {
      .name = "shop",
      .seed = 7,
      .host = {.vcpus = 2, .memory = mebibytes(128), .cpu = {.speed = 1.5}},
      .storage = {.data = {.limits = {.iops = 2000, .throughput = mebibytes_per_second(100)},
                           .read_latency = {.median = 500us}}},
      .postgres = {.version = 17,
                   .shared_buffers = mebibytes(32),
                   .wal_compression = WalCompression::lz4,
                   .max_wal_size = mebibytes(64),
                   .unmodelled = {{"statement_timeout", "30s"}}},
      .dataset = {.tables = {{.name = "orders", .rows = 1'000'000, .indexes = {{.name = "id"}}}}},
      .workload = {.transactions = {{.name = "buy", .operations = {update}}},
                   .clients = 4,
                   .duration = 1s},
      .start = {.cache = CacheStart::warm, .table = TableStart::fresh}};
}

Scenario by_position() {
  const KeyOptions keys{KeyDistribution::hot_set, 2, 0.2, 0.9, false, 0, 1};
  const Operation update{OperationKind::update, "orders", "", 2, keys, true, false, "", 0, 5us};
  const IndexOptions index{"id", "", Bytes{8}, 90, IndexOrder::sequential};
  Scenario scenario = by_name();
  scenario.dataset = {0, 100, true, {{"orders", 1'000'000, Bytes{100}, 100, 2, {index}, {true}}}};
  scenario.workload = {
      "", "", {{"buy", 1, false, {update}}}, 4, Protocol::simple, 0s, 0s, 0s, 1s, 0, 0, {}, 0s};
  scenario.start = {CacheStart::warm, TableStart::fresh, 0, false, std::nullopt, {}, {}};
  return scenario;
}

Result run_and_save(const std::string& file) {
  check(to_toml(by_position()) == to_toml(from_toml(to_toml(by_name()))), "initialisers");
  double done = 0;
  Result result = simulate(by_name(), {[&done](double share) { done = share; }, {}});
  check(done > 0 && result.tps > 0 && result.devices.at(0).reads.iops > 0, "simulate");
  const std::vector<std::string>& warnings = result.warnings;
  check(warnings.at(0).find("statement_timeout") != std::string::npos, "warnings");
  save_result(result, file);
  check(to_json(load_result(file)) == to_json(result), "result files");
  check(to_text(load_result("result.h5")).find("TPS") != std::string::npos, "to_text");
  return result;
}

template <class Error>
bool throws(const Scenario& scenario, const RunControl& control = {}) try {
  simulate(scenario, control);
  return false;
} catch (const Error&) {
  return true;
}

void refuse_and_stop() {
  std::stop_source stop;
  stop.request_stop();
  check(throws<Cancelled>(by_name(), {.stop = stop.get_token()}), "Cancelled");
  check(throws<InputError>({.host = {.vcpus = 0}}), "InputError");
}

void fit(const Result& result) {
  const StudyControl control{1, gibibytes(1), {}, {}};
  const std::vector<ObservedRun> runs{{"Monday", {}, {{"tps", result.tps, 10.0, "pgbench"}}}};
  const Calibration fitted = calibrate(result.scenario, observations_from_toml(to_toml(runs)),
                                       {{"storage.data.iops", "1000", "4000", 1.5}}, control);
  check(fitted.parameters.at(0).value > 0 && fitted.residuals.at(0).run == "Monday", "calibrate");
  check(!to_json(fitted).empty() && !to_text(fitted).empty(), "a calibration's reports");
  check(!default_fits(result.scenario).empty(), "default_fits");
  check(load_observations("observations.toml").at(0).observations.size() == 2, "observations");
  const std::vector<Interval> ranges = intervals(result, control);
  check(ranges.at(0).low <= ranges.at(0).high, "intervals");
  check(!to_json(result, ranges).empty() && !to_text(ranges).empty(), "the reports of intervals");
}

void plan_capacity() {
  const Scenario shop = load("shop.toml", {{"workload.clients", "2"}});
  const Targets targets{20, 0.2, 1s, false, std::nullopt, std::nullopt};
  const Plan best = plan(shop, targets, {{"blade"}, {"san"}, 1, false}, {.threads = 1});
  check(replace(shop, best.recommended.at(0).changes).host.instance == "blade", "plan");
  const MaxRate rate = max_rate(shop, 1s);
  const Forecast future = forecast(shop, {.tps = 20}, {0.01, 0.01, 1});
  const Advice advice = advise(shop);
  check(rate.rate > 0 && future.months == 1 && !advice.changes.empty(), "studies");
  const auto has_reports = [](const auto&... answers) {
    return ((!to_json(answers).empty() && !to_text(answers).empty()) && ...);
  };
  check(has_reports(best, rate, future, advice), "the reports of studies");
}

void import_snapshots() {
  const Imported today =
      import_files({"before.json", "after.json"}, {"", {{"host.memory", "1GiB"}}, {}, "", ""});
  check(from_toml(today.toml).host.memory == gibibytes(1) && !today.runs.empty(), "import_files");
  check(!snapshot_sql().empty() && fio_job(kFioFileSize, kFioJobTime) == fio_job(), "scripts");
}

}  // namespace

int main(int count, char** arguments) try {
  check(count == 2, "usage: program RESULT.h5");
  fit(run_and_save(arguments[1]));
  refuse_and_stop();
  plan_capacity();
  import_snapshots();
} catch (const std::exception& error) {
  std::cerr << "failed: " << error.what() << '\n';
  return 1;
}
