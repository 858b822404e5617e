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

}  // namespace pgwhatif::sim
