// Burst credits as balances that a mean load draws on.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::estimation {

enum class CreditOwner : std::uint8_t { data, wal, instance };

/// In operations or in bytes.
struct Credits {
  CreditOwner owner = CreditOwner::data;
  bool counts_bytes = false;
  double baseline = 0;  ///< Per second. What is used beyond it comes from the balance.
  double full = 0;
  double balance = 0;

  /// Such as "data volume".
  [[nodiscard]] std::string owner_name() const;
  [[nodiscard]] std::string key() const;
  /// Of the timeline.
  [[nodiscard]] std::string column() const;
};

/// Each balance that the scenario's devices draw on, as given or else full.
std::vector<Credits> credits_of(const Scenario& scenario);

/// Bit n of `spent` says that `credits[n]` is empty. The limit in force becomes a plain one.
Scenario with_limits_in_force(Scenario scenario, std::span<const Credits> credits, unsigned spent);

}  // namespace pgwhatif::estimation
