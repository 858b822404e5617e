// The shapes of generic plans. No statement is executed.
#pragma once

#include <stop_token>

#include "capture/json.hpp"
#include "capture/server.hpp"

namespace pgwhatif::recording {

struct GenericPlans {
  Json plans = Json::array();
  int wanted = 0;
};

/// For the statements that used the most blocks between the two snapshots. Throws QueryError only
/// if their texts cannot be read.
GenericPlans plan_statements(Server& server, const Json& first_statements, const Json& snapshot,
                             const std::stop_token& stop);

}  // namespace pgwhatif::recording
