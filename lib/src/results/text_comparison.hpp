#pragma once

#include <span>
#include <string>

#include "pgwhatif/result.hpp"

namespace pgwhatif {

/// The report that `pgwhatif compare` prints: a column a result, with its ratio to the first.
/// A column without a label has its scenario's name.
std::string compare_as_text(std::span<const Result> results,
                            std::span<const std::string> labels = {});

}  // namespace pgwhatif
