// The file of a capture: usable after every record, and bounded in size.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "capture/json.hpp"

namespace pgwhatif::recording {

/// Its methods throw std::system_error if the file cannot be written.
class CaptureFile {
 public:
  /// `spare_bytes` is the room for the snapshots between the first and the last.
  explicit CaptureFile(std::filesystem::path path, std::int64_t spare_bytes = 16 << 20);

  /// `members` is an object.
  void append(const std::string& kind, const Json& members);
  /// Drops the heat that is out of date, and the snapshots for which there is no room.
  void compact();
  /// Compacts if there is much to drop.
  void keep_bounded();

 private:
  struct Line {
    std::string kind{};
    double time = 0;
    std::int64_t bytes = 0;
    bool dropped = false;
  };

  /// Returns the bytes of all the lines that are to be dropped.
  std::int64_t mark_surplus();
  void open(std::ios::openmode mode);

  std::filesystem::path path_;
  std::int64_t spare_bytes_;
  std::ofstream out_;
  std::vector<Line> lines_;
};

}  // namespace pgwhatif::recording
