// libFuzzer's entry point, for the target that PGWHATIF_FUZZ names. scripts/fuzz runs it.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "pgwhatif/errors.hpp"
#include "targets.hpp"

namespace pgwhatif::fuzz {
namespace {

Target chosen_target() {
  const char* name = std::getenv("PGWHATIF_FUZZ");
  const auto all = targets();
  const auto found = std::ranges::find(all, name == nullptr ? "" : name, &Target::name);
  if (found == all.end()) throw std::invalid_argument("PGWHATIF_FUZZ names no target");
  return *found;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const Target target = chosen_target();
  try {
    target.read({reinterpret_cast<const char*>(data), size});
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}

}  // namespace pgwhatif::fuzz
