#include "replication/restore.hpp"

#include <algorithm>

#include "hardware/link.hpp"

namespace pgwhatif::sim {
namespace {

Duration download_time(const ArchiveOptions& archive, double bytes, double requests) {
  const double compressed = bytes / archive.compression_ratio;
  const Duration in_one_stream = transfer_time(compressed, archive.stream_throughput) +
                                 scaled(archive.request_latency.median, requests);
  return std::max(in_one_stream / archive.download_concurrency,
                  transfer_time(compressed, archive.bandwidth));
}

Duration write_time(const HostSetup& setup, double bytes, double requests) {
  const DeviceOptions& device = setup.storage.data;
  const RateLimits instance = device.network_attached ? setup.host.network_storage : RateLimits{};
  Duration time{};
  for (const Throughput limit :
       {device.limits.throughput, device.write_throughput, instance.throughput}) {
    time = std::max(time, transfer_time(bytes, limit));
  }
  for (const double limit : {device.limits.iops, device.write_iops, instance.iops}) {
    if (limit > 0) time = std::max(time, from_seconds(requests / limit));
  }
  return time;
}

}  // namespace

Duration base_download_time(Host& host, const ArchiveOptions& archive) {
  double bytes = 0;
  for (const Table& table : host.tables()) {
    bytes += static_cast<double>(table.heap().fork().pages() + table.index_pages()) * kPageSize;
  }
  const auto request_bytes = static_cast<double>(host.setup().storage.data.max_request_size.count);
  constexpr auto kTarBytes = static_cast<double>(gibibytes(1).count);
  return std::max(download_time(archive, bytes, bytes / kTarBytes),
                  write_time(host.setup(), bytes, bytes / request_bytes));
}

Duration replay_time(Host& host, const ArchiveOptions& archive, double bytes) {
  const HostSetup& setup = host.setup();
  const WalCounters& sample = host.wal().counters;
  const double samples = bytes / static_cast<double>(std::max<std::int64_t>(1, sample.bytes));
  const double images = samples * static_cast<double>(sample.images);
  const CpuCosts& costs = setup.host.cpu;
  const Duration cpu = scaled(costs.replay_record, samples * static_cast<double>(sample.records)) +
                       scaled(costs.page_read, images + bytes / kPageSize) +
                       scaled(costs.page_write, images);
  const double segments = bytes / static_cast<double>(setup.postgres.wal_segment_size.count);
  return std::max(
      {scaled(cpu, 1 / costs.speed), download_time(archive, bytes, segments),
       write_time(setup, images * kPageSize + (setup.storage.wal ? 0 : bytes), images)});
}

}  // namespace pgwhatif::sim
