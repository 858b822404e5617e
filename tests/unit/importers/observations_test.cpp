#include "pgwhatif/observations.hpp"

#include <gtest/gtest.h>

namespace pgwhatif {
namespace {

TEST(Observations, ReadsDottedAndQuotedKeysAndWritesThemBack) {
  const std::vector<ObservedRun> runs = observations_from_toml(R"(
    [[runs]]
    set = { storage.data.iops = 3000, workload.script = ["a@1", "b@2"] }
    [runs.observed]
    tps = 2095
    latency_ms.p99 = { value = 40.5, uncertainty = 4, source = "a \"log\"" })");
  ASSERT_EQ(runs.size(), 1);
  EXPECT_EQ(runs[0].overrides,
            (Overrides{{"storage.data.iops", "3000"}, {"workload.script", R"(["a@1", "b@2"])"}}));
  const Observation& latency = runs[0].observations.at(1);
  EXPECT_EQ(latency.metric, "latency_ms.p99");
  EXPECT_EQ(latency.value, 40.5);
  EXPECT_EQ(latency.uncertainty, 4);
  EXPECT_EQ(latency.source, "a \"log\"");
  EXPECT_EQ(to_toml(observations_from_toml(to_toml(runs))), to_toml(runs));
}

TEST(Observations, ErrorsNameTheLineAndTheKey) {
  const std::pair<const char*, const char*> cases[] = {
      {"[[runs]]\nobserved.tps = 'fast'", "observations:2: tps"},
      {"[[runs]]\nobserved.tps = { value = 1, uncertainty = -1 }", "above zero"},
      {"[[runs]]\nobserved.tps = { value = 1, sigma = 1 }", "tps.sigma: unknown key"},
      {"[[runs]]\ntps = 1", "runs.tps: unknown key"},
      {"runs = 1", "observations:1: runs"},
      {"seed = 1", "no [[runs]]"}};
  for (const auto& [text, cause] : cases) {
    try {
      observations_from_toml(text);
      ADD_FAILURE() << text;
    } catch (const InputError& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
}

}  // namespace
}  // namespace pgwhatif
