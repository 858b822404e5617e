// A steady state under the names of a Result.
#pragma once

#include "estimate/steady_state.hpp"

namespace pgwhatif::estimation {

/// `flat_out` is the state in which the workload's own clients never wait for an arrival.
void fill_figures(const Server& server, const SteadyState& state, const SteadyState& flat_out,
                  Result& result);

Bottleneck bottleneck_of(const Server& server, const SteadyState& state);

}  // namespace pgwhatif::estimation
