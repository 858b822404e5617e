#include "capture/host.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include "core/text.hpp"

namespace pgwhatif::recording {
namespace {

using Path = std::filesystem::path;

constexpr std::int64_t kSectorBytes = 512;

/// Empty if the file is missing or closed to us, as many are in a container.
std::string kernel_text(const Path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// The integers that follow `label`, up to the first word that is not one.
std::vector<std::int64_t> kernel_numbers(const Path& path, std::string_view label = "") {
  const std::string text = kernel_text(path);
  const std::size_t at = text.find(label);
  if (at == std::string::npos) return {};
  std::istringstream words(text.substr(at + label.size()));
  return {std::istream_iterator<std::int64_t>(words), {}};
}

Json kernel_number(const Path& path, std::string_view label = "", std::int64_t unit = 1) {
  const std::vector<std::int64_t> numbers = kernel_numbers(path, label);
  return numbers.empty() ? Json() : Json(numbers[0] * unit);
}

Json device_of(const Path& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return nullptr;
  const std::string number = fmt::format("{}:{}", major(status.st_dev), minor(status.st_dev));
  const Path block = Path("/sys/dev/block") / number;
  const std::vector<std::int64_t> counters = kernel_numbers(block / "stat");
  if (counters.size() < 11) return nullptr;
  // In the order of Linux's Documentation/block/stat.rst.
  Json device{{"device", number},
              {"size_bytes", kernel_number(block / "size", "", kSectorBytes)},
              {"reads", counters[0]},
              {"read_bytes", counters[2] * kSectorBytes},
              {"read_ms", counters[3]},
              {"writes", counters[4]},
              {"write_bytes", counters[6] * kSectorBytes},
              {"write_ms", counters[7]},
              {"busy_ms", counters[9]},
              {"queue_ms", counters[10]}};
  if (counters.size() > 15) device["flushes"] = counters[15];
  const bool is_partition = !kernel_text(block / "partition").empty();
  const Path queue = block / (is_partition ? "../queue" : "queue");
  for (const char* setting :
       {"nr_requests", "read_ahead_kb", "max_sectors_kb", "rotational", "wbt_lat_usec"}) {
    device[setting] = kernel_number(queue / setting);
  }
  return device;
}

/// The tightest limits of the process's control groups, of either version, and of their parents.
Json group_limits(const Path& process) {
  Json limits = Json::object();
  const auto tighten = [&](const std::string& key, double value) {
    if (value > 0 && (!limits.contains(key) || value < number_of(limits, key))) limits[key] = value;
  };
  const auto first = [](const Path& file) {
    const std::vector<std::int64_t> numbers = kernel_numbers(file);
    return numbers.empty() ? 0.0 : static_cast<double>(numbers[0]);
  };
  const std::string groups = kernel_text(process / "cgroup");
  for (const std::string_view line : split(groups, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() != 3) continue;
    Path folder = Path("/sys/fs/cgroup") / fields[1];
    for (const std::string_view step : split(fields[2], '/')) {
      folder /= step;
      tighten("memory_limit_bytes", first(folder / "memory.max"));
      tighten("memory_limit_bytes", first(folder / "memory.limit_in_bytes"));
      if (const auto quota = kernel_numbers(folder / "cpu.max"); quota.size() == 2) {
        tighten("cpu_limit", static_cast<double>(quota[0]) / quota[1]);
      }
      if (const double period = first(folder / "cpu.cfs_period_us"); period > 0) {
        tighten("cpu_limit", first(folder / "cpu.cfs_quota_us") / period);
      }
    }
  }
  return limits;
}

Json busy_cpu_seconds() {
  const std::vector<std::int64_t> ticks = kernel_numbers("/proc/stat", "cpu ");
  if (ticks.size() < 7) return nullptr;
  // User, nice, system and the two kinds of interrupt.
  return static_cast<double>(ticks[0] + ticks[1] + ticks[2] + ticks[5] + ticks[6]) /
         sysconf(_SC_CLK_TCK);
}

}  // namespace

std::optional<HostProbe> HostProbe::find(const ServerFacts& server) {
  const Path process = Path("/proc") / std::to_string(server.backend_pid);
  const std::string title = kernel_text(process / "cmdline");
  if (!title.starts_with("postgres: ") ||
      title.find(fmt::format(" {} {} ", server.user, server.database)) == std::string::npos) {
    return std::nullopt;
  }
  HostProbe probe;
  probe.data_directory_ = server.data_directory;
  probe.limits_ = group_limits(process);
  cpu_set_t cores;
  if (sched_getaffinity(server.backend_pid, sizeof cores, &cores) == 0) {
    probe.limits_["cores"] = CPU_COUNT(&cores);
  }
  return probe;
}

Json HostProbe::read() const {
  Json host = limits_;
  host["memory_bytes"] = kernel_number("/proc/meminfo", "MemTotal:", 1024);
  // Version 1 of control groups has a huge number for no limit.
  if (number_of(host, "memory_limit_bytes") >= number_of(host, "memory_bytes")) {
    host.erase("memory_limit_bytes");
  }
  host["cached_bytes"] = kernel_number("/proc/meminfo", "\nCached:", 1024);
  host["shared_bytes"] = kernel_number("/proc/meminfo", "\nShmem:", 1024);
  host["available_bytes"] = kernel_number("/proc/meminfo", "MemAvailable:", 1024);
  host["cpu_busy_s"] = busy_cpu_seconds();
  for (const char* setting :
       {"dirty_ratio", "dirty_background_ratio", "dirty_bytes", "dirty_background_bytes",
        "dirty_expire_centisecs", "dirty_writeback_centisecs"}) {
    host["vm"][setting] = kernel_number(Path("/proc/sys/vm") / setting);
  }
  if (!data_directory_.empty()) {
    host["data"] = device_of(data_directory_);
    host["wal"] = device_of(data_directory_ / "pg_wal");
  }
  return host;
}

}  // namespace pgwhatif::recording
