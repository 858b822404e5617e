#include "core/version.hpp"

namespace pgwhatif {

std::string version() { return PGWHATIF_VERSION; }

}  // namespace pgwhatif
