#pragma once

#include <gtest/gtest.h>

#include "core/time.hpp"
#include "support/scenarios.hpp"

namespace pgwhatif::testing {

inline Overrides operator+(Overrides first, const Overrides& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// One client on cached data, whose commit is one flush of exactly 1 ms.
inline const Overrides kPrimary{{"dataset.pgbench_scale", "2"},
                                {"storage.data.iops", "0"},
                                {"storage.data.write_latency", "1ms"},
                                {"storage.data.latency_sigma", "0"},
                                {"workload.clients", "1"},
                                {"workload.duration", "2s"}};

inline const Overrides kStandbys{{"replication.standbys",
                                  "[{name='near', round_trip='2ms', round_trip_sigma=0},"
                                  " {name='far', round_trip='10ms', round_trip_sigma=0}]"}};

inline Overrides waiting_for(const std::string& names) {
  return kStandbys + Overrides{{"postgres.synchronous_standby_names", names}};
}

/// Later layers win.
inline Result run_primary(const Overrides& first = {}, const Overrides& second = {}) {
  return run(second, kPrimary + first);
}

}  // namespace pgwhatif::testing
