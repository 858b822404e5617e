#include "pgwhatif/frontend/version.hpp"

namespace pgwhatif {

std::string version() { return PGWHATIF_VERSION; }

}  // namespace pgwhatif
