#pragma once

#include "importers/importer.hpp"

namespace pgwhatif::importing {

/// Runs the longest imported VACUUM, and adds its report's figures beside the simulated ones.
void check_vacuum(importers::Findings& findings, Imported& imported);

}  // namespace pgwhatif::importing
