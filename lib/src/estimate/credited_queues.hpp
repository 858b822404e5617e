// The queues at as much of the devices' burst rates as their credits can keep up.
#pragma once

#include <span>

#include "estimate/queues.hpp"

namespace pgwhatif::estimation {

Phases solve_queues_with_credits(const Scenario& scenario, const Devices& devices,
                                 std::span<const Need> needs, std::span<const ClientCount> groups,
                                 const Traffic& traffic);

}  // namespace pgwhatif::estimation
