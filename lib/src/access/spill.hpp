// What a sort or a hash writes to temporary files: tuplesort.c and ExecChooseHashTableSize.
#pragma once

#include <cstdint>

#include "access/statement.hpp"
#include "pgwhatif/options/postgres.hpp"

namespace pgwhatif::sim {

struct Spill {
  std::int64_t pages = 0;
  int passes = 0;  ///< Each writes all the pages, and reads them back.
};

Spill spill_of(const WorkArea& area, std::int64_t rows, const PostgresOptions& options);

/// In a sort's memory. A `width` of zero is a value that needs no room of its own.
double sorted_row_bytes(std::int64_t width, int version);
/// To make one run of so many.
int merge_passes(double runs, Bytes memory);

}  // namespace pgwhatif::sim
