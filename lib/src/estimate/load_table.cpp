#include "estimate/load_table.hpp"

#include <algorithm>

#include "estimate/figures.hpp"
#include "replication/change_capture.hpp"

namespace pgwhatif::estimation {
namespace {

/// Of the most TPS. They lie close together where latency rises fast.
constexpr auto kShares = [] {
  std::array<double, LoadTable::kPoints> shares{1, 0.95, 0.9, 0.8, 0.65};
  for (std::size_t at = 5; at < shares.size(); ++at) shares.at(at) = shares.at(at - 1) / 1.4;
  return shares;
}();

double slot_load(const Server& server, const Result& figures, const LoadPoint& point) {
  const std::optional<double> consumer = consumer_rate(server.scenario);
  if (!consumer) return 0;
  double rows = 0;
  for (std::size_t table = 0; table < point.tables.size(); ++table) {
    const RowChanges& each = point.tables[table];
    if (!server.database.tables[table].options.unlogged)
      rows += each.inserted + each.updated + each.deleted;
  }
  const CpuCosts& costs = server.scenario.host.cpu;
  const double messages = rows + 2 * std::min(rows, figures.tps);  // With BEGIN and COMMIT.
  const double cpu_s =
      figures.tps * figures.per_transaction.wal_records * to_seconds(costs.decode_record) +
      point.wal_bytes / sim::kPageSize * to_seconds(costs.decode_page) +
      messages * to_seconds(costs.decode_change);
  return std::max(cpu_s / costs.speed, rows / *consumer);
}

LoadPoint load_point(const Server& server, const SteadyState& state, const SteadyState& flat_out) {
  Result figures;
  fill_figures(server, state, flat_out, figures);
  const DeviceResult& data = figures.devices.front();
  LoadPoint point{.tps = figures.tps,
                  .mean_ms = figures.latency_ms.mean,
                  .p99_ms = figures.latency_ms.p99,
                  .read_s = data.reads.latency_ms / 1000,
                  .read_iops = data.reads.iops,
                  .write_iops = data.writes.iops,
                  .wal_bytes = figures.per_transaction.wal_bytes * figures.tps,
                  .page_cache_pages = state.traffic.page_cache_pages,
                  .tables = row_changes(server, state)};
  point.slot_load = slot_load(server, figures, point);
  const StorageOptions& storage = server.scenario.storage;
  for (std::size_t volume = 0; volume < figures.devices.size(); ++volume) {
    const DeviceResult& device = figures.devices[volume];
    const sim::DeviceLoad use{device.reads.iops + device.writes.iops,
                              device.reads.bytes_per_s + device.writes.bytes_per_s};
    point.use.at(volume) = use;
    if (!(volume > 0 && storage.wal ? *storage.wal : storage.data).network_attached) continue;
    point.use.back().iops += use.iops;
    point.use.back().bytes_per_second += use.bytes_per_second;
  }
  return point;
}

}  // namespace

std::optional<double> consumer_rate(const Scenario& scenario) {
  std::optional<double> rate;
  if (const double given = scenario.decode.consumer_rows_per_second; scenario.decode.enabled)
    rate = given > 0 ? given : HUGE_VAL;
  const auto& capture = scenario.replication.change_capture;
  if (capture && capture->tool != CaptureTool::walshadow) {
    rate = std::min(rate.value_or(HUGE_VAL),
                    sim::ChangeCapture::settings_of(*capture).rows_per_second);
  }
  return rate;
}

double Load::draw_on(const Credits& credits) const {
  const auto use_at = [&](const LoadPoint* point) {
    const sim::DeviceLoad& use = point->use.at(static_cast<std::size_t>(credits.owner));
    return credits.counts_bytes ? use.bytes_per_second : use.iops;
  };
  return std::lerp(use_at(lower), use_at(upper), way) - credits.baseline;
}

LoadTable::LoadTable(Scenario resolved, std::vector<double> rates)
    : server_(std::move(resolved)), rates_(std::move(rates)) {
  rates_[0] = 0;
  flat_out_ = server_.at_rates(rates_);
}

std::string LoadTable::limit_at_max() const { return bottleneck_of(server_, flat_out_).limit; }

const LoadPoint& LoadTable::point(std::size_t number) {
  std::optional<LoadPoint>& slot = points_.at(number);
  if (slot) return *slot;
  rates_[0] = kShares.at(number) * max_tps();
  return slot.emplace(
      load_point(server_, number == 0 ? flat_out_ : server_.at_rates(rates_), flat_out_));
}

Load LoadTable::at(double tps) {
  const double share = tps / max_tps();
  const std::size_t below =
      std::ranges::lower_bound(kShares, share, std::greater{}) - kShares.begin();
  if (below == 0 || below == kPoints) {
    const LoadPoint& end = point(std::min(below, kPoints - 1));
    return {&end, &end, 0};
  }
  return {&point(below), &point(below - 1),
          (share - kShares.at(below)) / (kShares.at(below - 1) - kShares.at(below))};
}

}  // namespace pgwhatif::estimation
