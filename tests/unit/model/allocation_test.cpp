#include <gtest/gtest.h>

#include "scenario/resolve.hpp"
#include "simulation/run.hpp"
#include "support/scenarios.hpp"

namespace pgwhatif::testing {
namespace {

TEST(SteadyLoop, ReusesItsCoroutineFrames) {
  const Scenario scenario = resolve(small({{"workload.mix", "tpcb-like"}}));
  const RunControl control;
  sim::Run run(scenario, control);
  run.prepare();
  run.engine.run_until(20s);
  const std::size_t blocks = run.engine.frames().blocks();
  const std::int64_t committed = run.own.log.committed;
  run.engine.run_until(60s);
  EXPECT_GT(run.own.log.committed - committed, 10'000);
  EXPECT_LT(run.engine.frames().blocks() - blocks, 20U);
}

}  // namespace
}  // namespace pgwhatif::testing
