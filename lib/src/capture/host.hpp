// What Linux tells of the machine, when the capture runs on the server itself.
#pragma once

#include <filesystem>
#include <optional>

#include "capture/json.hpp"
#include "capture/server.hpp"

namespace pgwhatif::recording {

class HostProbe {
 public:
  /// Nothing unless the connection's backend is a process of this machine.
  static std::optional<HostProbe> find(const ServerFacts& server);

  /// The members of a `host` record.
  [[nodiscard]] Json read() const;

 private:
  HostProbe() = default;

  Json limits_;
  std::filesystem::path data_directory_;
};

}  // namespace pgwhatif::recording
