#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "core/text.hpp"
#include "pgwhatif/scenario.hpp"

/// Expects an InputError whose message holds `part`.
#define EXPECT_REFUSED(statement, part)                                         \
  try {                                                                         \
    statement;                                                                  \
    ADD_FAILURE() << "accepted: " #statement;                                   \
  } catch (const pgwhatif::InputError& error) {                                 \
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, std::string(error.what())); \
  }

namespace pgwhatif {

/// Gives each test an empty folder.
class WithFiles : public testing::Test {
 protected:
  WithFiles() {
    std::string pattern = testing::TempDir() + "pgwhatif-XXXXXX";
    folder = mkdtemp(pattern.data());
  }
  ~WithFiles() override { std::filesystem::remove_all(folder); }

  std::string file(const std::string& name, std::string_view text) {
    write_file(folder / name, text);
    return folder / name;
  }

  std::filesystem::path folder;
};

}  // namespace pgwhatif
