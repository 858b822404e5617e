// Replays the fuzzer's seeds, which must be accepted, and the inputs that once broke a reader.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "pgwhatif/errors.hpp"
#include "targets.hpp"

namespace pgwhatif::fuzz {
namespace {

namespace fs = std::filesystem;

TEST(FuzzInputs, AreReadOrRefused) {
  for (const Target& target : targets()) {
    for (const auto& entry : fs::directory_iterator(fs::path("fuzz/inputs") / target.name)) {
      const fs::path& path = entry.path();
      SCOPED_TRACE(path);
      std::ostringstream bytes;
      bytes << std::ifstream(path, std::ios::binary).rdbuf();
      try {
        target.read(bytes.str());
      } catch (const InputError& error) {
        EXPECT_FALSE(path.filename().string().starts_with("seed")) << error.what();
      }
    }
  }
}

}  // namespace
}  // namespace pgwhatif::fuzz
