// What the real machine, as opposed to the simulated one, lets this process use.
#pragma once

#include "pgwhatif/units.hpp"

namespace pgwhatif {

int usable_cores();

/// The least of physical memory, the container's limit and the limit on address space.
Bytes usable_memory();
/// `ulimit -v`, which also counts memory that is reserved and never touched.
Bytes usable_addresses();

}  // namespace pgwhatif
