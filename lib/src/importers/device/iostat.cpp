// iostat -x, as text or JSON. Columns are found by name, since each version has its own.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "importers/importer.hpp"
#include "importers/scan.hpp"

namespace pgwhatif::importers {
namespace {

using Row = std::map<std::string, double, std::less<>>;
using Words = std::vector<std::string_view>;

struct Report {
  std::map<std::string, Row, std::less<>> devices{};
  std::optional<double> busy_share{};
  bool since_boot = false;
};

struct Capture {
  std::vector<Report> reports{};
  std::optional<double> cpus{};
};

/// Under -h a size ends in a letter, and is then in kB whatever its heading.
std::optional<double> read_cell(std::string_view cell) {
  if (cell.ends_with('%')) cell.remove_suffix(1);
  const std::size_t power =
      cell.empty() ? std::string_view::npos : std::string_view("kMGT").find(cell.back());
  if (power == std::string_view::npos) return read_number(cell);
  const std::optional<double> number = read_number(cell.substr(0, cell.size() - 1));
  return number ? std::optional(*number * std::pow(1024, power)) : std::nullopt;
}

class TextReader {
 public:
  Capture read(std::string_view text) {
    for (const std::string_view line : split(text, '\n')) {
      const Words words = split_words(line);
      if (const auto cpus = number_before(line, " CPU)")) capture_.cpus = cpus;
      if (contains(line, "Linux ")) new_run_ = true;
      if (std::exchange(cpu_follows_, contains(line, "avg-cpu:")) && words.size() >= 6) {
        // The last three columns are iowait, steal and idle.
        const auto share = [&](int column) {
          return read_cell(words.end()[column]).value_or(0) / 100;
        };
        busy_share_ = 1 - share(-1) - share(-2) - share(-3);
      } else if (contains(line, "Device")) {
        read_header(words);
      } else if (words.empty()) {
        columns_.clear();
      } else if (!columns_.empty()) {
        read_row(words);
      }
    }
    return capture_;
  }

 private:
  void read_header(Words words) {
    device_last_ = words.back().starts_with("Device");
    if (device_last_) words.pop_back();
    const auto first = std::ranges::find_if(words, [](std::string_view word) {
      return word.ends_with("/s") || word == "tps" || word == "aqu-sz";
    });
    columns_.assign(first, words.end());
    if (columns_.empty()) return;
    // Under --pretty a report is several tables, and ends when the first comes again.
    if (!new_run_ && columns_.front() != first_column_) return;
    first_column_ = columns_.front();
    capture_.reports.push_back({.busy_share = std::exchange(busy_share_, std::nullopt),
                                .since_boot = std::exchange(new_run_, false)});
  }

  void read_row(const Words& words) {
    // Old versions put a long device name on a line of its own.
    if (words.size() == 1) wrapped_name_ = words.front();
    if (words.size() < columns_.size() + (device_last_ ? 1 : 0) || words.size() == 1) return;
    const auto first = words.end() - std::ssize(columns_) - (device_last_ ? 1 : 0);
    Row row;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const std::optional<double> value = read_cell(first[static_cast<std::ptrdiff_t>(at)]);
      if (!value) return;
      row.emplace(columns_[at], *value);
    }
    const std::string_view name = device_last_             ? words.back()
                                  : first == words.begin() ? wrapped_name_
                                                           : first[-1];
    capture_.reports.back().devices[std::string(name)].merge(row);
  }

  Capture capture_;
  Words columns_;
  std::string_view first_column_;
  std::string_view wrapped_name_;
  std::optional<double> busy_share_;
  bool new_run_ = true;
  bool cpu_follows_ = false;
  bool device_last_ = false;
};

Capture read_json(const Source& source) {
  Capture capture;
  for (const JsonNode& document : json_documents(source, "sysstat")) {
    const JsonNode host = document["sysstat"]["hosts"].item(0);
    if (host["number-of-cpus"]) capture.cpus = host["number-of-cpus"].number();
    bool first = true;
    for (const JsonNode& statistics : host["statistics"].items()) {
      Report report{.since_boot = std::exchange(first, false)};
      if (const JsonNode cpu = statistics["avg-cpu"]) {
        report.busy_share =
            (cpu["user"].number() + cpu["nice"].number() + cpu["system"].number()) / 100;
      }
      for (const JsonNode& disk : statistics["disk"].items()) {
        Row& row = report.devices[disk["disk_device"].text()];
        for (const auto& [name, value] : disk.members()) row[name] = value.number();
      }
      capture.reports.push_back(report);
    }
  }
  return capture;
}

double cell(const Report& report, std::string_view device, std::string_view column) {
  const auto row = report.devices.find(device);
  if (row == report.devices.end()) return 0;
  const auto value = row->second.find(column);
  return value == row->second.end() ? 0 : value->second;
}

/// `direction` is "r" or "w".
double bytes_per_s(const Report& report, std::string_view device, const std::string& direction) {
  return cell(report, device, direction + "kB/s") * 1024 +
         cell(report, device, direction + "MB/s") * 1024 * 1024 +
         cell(report, device, direction + "sec/s") * 512;
}

double traffic(const Report& report, std::string_view device) {
  return bytes_per_s(report, device, "r") + bytes_per_s(report, device, "w");
}

/// The busiest, but a disk before the dm or md device that passes it the same bytes.
std::string choose_device(const std::vector<Report>& reports, const Source& source,
                          Findings& findings) {
  std::map<std::string, double> totals;
  for (const Report& report : reports) {
    for (const auto& [name, row] : report.devices) {
      const bool stacked = name.starts_with("dm-") || name.starts_with("md");
      if (name != findings.options.wal_device)
        totals[name] += traffic(report, name) * (stacked ? 0.9 : 1);
    }
  }
  if (totals.empty()) throw InputError(source.name + ": has no device's figures");
  const auto busiest =
      *std::ranges::max_element(totals, {}, [](const auto& total) { return total.second; });
  std::vector<std::string> others;
  for (const auto& [name, total] : totals) {
    if (name != busiest.first && total > 0.1 * busiest.second) others.push_back(quote(name));
  }
  if (!others.empty()) {
    findings.warn(source, fmt::format("{} is taken as the data device, not {}; --device chooses",
                                      quote(busiest.first), join(others, " or ")));
  }
  return busiest.first;
}

void observe_device(const std::vector<Report>& reports, const std::string& device,
                    const std::string& role, const Source& source, Findings& findings) {
  if (std::ranges::none_of(reports,
                           [&](const Report& report) { return report.devices.contains(device); })) {
    throw InputError(fmt::format("{}: has no device {}", source.name, quote(device)));
  }
  for (const std::string direction : {"r", "w"}) {
    std::vector<double> iops;
    std::vector<double> bytes;
    std::vector<double> waits;
    for (const Report& report : reports) {
      iops.push_back(cell(report, device, direction + "/s"));
      bytes.push_back(bytes_per_s(report, device, direction));
      waits.push_back(iops.back() * cell(report, device, direction + "_await"));
    }
    // Other programs cause a few requests too, so a low count is uncertain.
    const Statistics requests = statistics_of(iops);
    const Statistics volume = statistics_of(bytes);
    const std::string prefix =
        fmt::format("devices.{}.{}.", role, direction == "r" ? "reads" : "writes");
    findings.observe(source, prefix + "iops", requests.mean,
                     std::max(requests.error, 0.1 * requests.mean) + 5);
    findings.observe(source, prefix + "bytes_per_s", volume.mean,
                     std::max(volume.error, 0.1 * volume.mean) + 1e5);
    if (const double latency = statistics_of(waits).mean / requests.mean;
        requests.mean >= 10 && latency > 0) {
      findings.observe(source, prefix + "latency_ms", latency, 0.2 * latency + 0.01);
    }
  }
}

/// A capture usually starts before the load and ends after it.
void drop_idle_ends(std::vector<Report>& reports, const std::string& device, const Source& source,
                    Findings& findings) {
  const auto load = [&](const Report& report) {
    return cell(report, device, "r/s") + cell(report, device, "w/s");
  };
  std::vector<double> loads;
  std::ranges::transform(reports, std::back_inserter(loads), load);
  std::ranges::sort(loads);
  const auto is_busy = [&](const Report& report) {
    return load(report) >= 0.05 * loads[loads.size() / 2];
  };
  reports.erase(std::find_if(reports.rbegin(), reports.rend(), is_busy).base(), reports.end());
  reports.erase(reports.begin(), std::ranges::find_if(reports, is_busy));
  if (reports.size() == loads.size()) return;
  findings.warn(source, fmt::format("{} idle reports at the start or end are left out",
                                    loads.size() - reports.size()));
}

}  // namespace

bool is_iostat(std::string_view text) {
  return (contains(text, "Device") || contains(text, R"("sysstat")")) && contains(text, "rrqm/s");
}

void import_iostat(Sources sources, Findings& findings) {
  if (sources.size() > 1)
    throw InputError(sources[1].name + ": is a second iostat capture; import one at a time");
  const Source& source = sources.front();
  Capture capture =
      contains(source.text, R"("sysstat")") ? read_json(source) : TextReader().read(source.text);
  std::vector<Report>& reports = capture.reports;
  if (std::erase_if(reports, [](const Report& report) { return report.since_boot; }) > 1) {
    findings.warn(source, "there are several captures, which are averaged as one");
  }
  findings.warn(source,
                reports.empty()
                    ? "its only report averages since boot, and is not used; run iostat -x 5 12"
                    : "the first report is left out, since it averages since boot");
  if (reports.empty()) return;
  const ImportOptions& options = findings.options;
  const std::string device =
      options.data_device.empty() ? choose_device(reports, source, findings) : options.data_device;
  drop_idle_ends(reports, device, source, findings);
  observe_device(reports, device, "data", source, findings);
  if (!options.wal_device.empty())
    observe_device(reports, options.wal_device, "wal", source, findings);
  if (!(capture.cpus >= 1)) return;
  if (!findings.given("host.instance"))
    findings.draft.set("host.vcpus", *capture.cpus, measured(source));
  std::vector<double> busy;
  for (const Report& report : reports) {
    if (report.busy_share) busy.push_back(*report.busy_share * *capture.cpus);
  }
  const double cores = statistics_of(busy).mean;
  if (cores > 0) findings.observe(source, "cpu_busy_cores", cores, 0.1 * cores + 0.02);
}

}  // namespace pgwhatif::importers
