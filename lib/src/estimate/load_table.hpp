// A server's steady states at a few rates, worked out as they are needed, and read between them.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "estimate/credits.hpp"
#include "estimate/steady_state.hpp"

namespace pgwhatif::estimation {

/// Amounts are per second.
struct LoadPoint {
  double tps = 0;
  double mean_ms = 0;
  double p99_ms = 0;
  double read_s = 0;  ///< Of one request.
  double read_iops = 0;
  double write_iops = 0;
  double wal_bytes = 0;
  double page_cache_pages = 0;
  double slot_load = 0;  ///< Above one, a slot's decoder or consumer cannot keep up.
  std::array<sim::DeviceLoad, 3> use{};  ///< By CreditOwner.
  std::vector<RowChanges> tables{};
};

struct Load {
  const LoadPoint* lower;
  const LoadPoint* upper;
  double way;

  double operator()(double LoadPoint::* figure) const {
    return std::lerp(lower->*figure, upper->*figure, way);
  }
  [[nodiscard]] double rows(std::size_t table, double RowChanges::* change) const {
    return std::lerp(lower->tables[table].*change, upper->tables[table].*change, way);
  }
  /// Negative while the balance fills.
  [[nodiscard]] double draw_on(const Credits& credits) const;
};

/// The rows per second that a logical slot's consumer takes, if there is a slot.
std::optional<double> consumer_rate(const Scenario& scenario);

class LoadTable {
 public:
  static constexpr std::size_t kPoints = 52;

  /// `rates` has one for each group of clients. The workload's own, which is first, is left open.
  LoadTable(Scenario resolved, std::vector<double> rates);

  [[nodiscard]] const Server& server() const { return server_; }
  [[nodiscard]] double max_tps() const { return flat_out_.tps[0]; }
  [[nodiscard]] std::string limit_at_max() const;
  /// Up to `max_tps`.
  Load at(double tps);

 private:
  const LoadPoint& point(std::size_t number);

  Server server_;
  std::vector<double> rates_;
  SteadyState flat_out_;
  std::array<std::optional<LoadPoint>, kPoints> points_{};
};

}  // namespace pgwhatif::estimation
