// Every reader of users' input, as a function of bytes. Each has a folder in inputs/.
#pragma once

#include <span>
#include <string_view>

namespace pgwhatif::fuzz {

struct Target {
  std::string_view name;
  /// May throw InputError. Any other exception is a fault.
  void (*read)(std::string_view bytes);
};

std::span<const Target> targets();

}  // namespace pgwhatif::fuzz
