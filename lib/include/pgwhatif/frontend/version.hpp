#pragma once

#include <string>

namespace pgwhatif {

/// The project's version, as in the root CMakeLists.txt.
std::string version();

}  // namespace pgwhatif
