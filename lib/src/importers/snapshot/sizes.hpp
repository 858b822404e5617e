// Widths that give a relation its measured size.
#pragma once

#include "pgwhatif/options/dataset.hpp"

namespace pgwhatif::importers::snapshot {

/// For a table that holds `rows` in `pages`.
Bytes row_width_for(double rows, double pages, int fillfactor);
/// For an index that holds `rows` in `pages`. `key_width` is zero if unknown.
IndexOptions index_for(double rows, double pages, double key_width, int fillfactor);

}  // namespace pgwhatif::importers::snapshot
