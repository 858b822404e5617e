// The configurations that the catalog offers for a scenario, with their prices.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "pgwhatif/plan.hpp"
#include "studies/planning/protection.hpp"

namespace pgwhatif::planning {

/// One thing to buy.
struct Offer {
  std::string name{};
  Overrides changes{};
  double monthly_cost = 0;
  std::string vendor{};
};

struct HostOffer : Offer {
  HostOptions options{};
  double archive_price_per_gib = 0;
};

struct VolumeOffer : Offer {
  DeviceOptions options{};
  bool ephemeral = false;
};

struct Candidate {
  const HostOffer* host = nullptr;
  const VolumeOffer* data = nullptr;
  const VolumeOffer* wal = nullptr;  ///< Null: WAL shares the data volume.
  const Protection* protection = nullptr;

  const DeviceOptions& wal_device() const { return (wal != nullptr ? wal : data)->options; }
  double monthly_cost() const;
  std::string name() const;
  Overrides changes() const;
};

class Market {
 public:
  /// Throws InputError for a name that matches nothing with a price, or if nothing fits.
  Market(const Scenario& scenario, const Targets& targets, const Search& search);
  Market(const Market&) = delete;
  Market& operator=(const Market&) = delete;

  /// Cheapest first. They point into the market.
  const std::vector<Candidate>& candidates() const { return candidates_; }

 private:
  void add_protection();

  std::vector<Protection> protections_;
  std::deque<HostOffer> hosts_;
  std::deque<VolumeOffer> volumes_;
  std::vector<Candidate> candidates_;
};

}  // namespace pgwhatif::planning
