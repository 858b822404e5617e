// Charts made of block characters.
#pragma once

#include <span>
#include <string>

namespace pgwhatif {

/// A horizontal bar for a share of one.
std::string bar(double share, int full_width);

/// A few lines of columns over time, from zero up, each the mean of the values that fall in it.
std::string column_chart(std::span<const double> values, double duration_s);

}  // namespace pgwhatif
