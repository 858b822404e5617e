#include "cli/sources.hpp"

#include <filesystem>
#include <fstream>

#include "cli/output.hpp"
#include "pgwhatif/hdf5.hpp"

namespace pgwhatif::cli {

bool is_result_file(const std::string& path) {
  if (path.ends_with(".h5") || path.ends_with(".hdf5")) return true;
  // Looking into a pipe would use up its content.
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\x89HDF";
}

Scenario load_scenario(const std::string& source, const Overrides& overrides) {
  return is_result_file(source) ? replace(load_result(source).scenario, overrides)
                                : load(source, overrides);
}

void check_result_output(const std::string& path) {
  check_writable(path);
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || std::filesystem::is_empty(path, error))
    return;
  try {
    load_result(path);
  } catch (const InputError&) {
    throw InputError(path + ": is not a result file, so it will not be replaced by one");
  }
}

}  // namespace pgwhatif::cli
