#include <fmt/format.h>

#include "pgwhatif/frontend/layout.hpp"
#include "pgwhatif/intervals.hpp"
#include "results/text_format.hpp"

namespace pgwhatif {

std::string to_text(const std::vector<Interval>& intervals) {
  TextTable table(
      {"Figure", ">Predicted", ">From", ">to", ">Seed noise", ">Parameters", ">Model error"});
  bool lacks_model_error = false;
  for (const Interval& row : intervals) {
    const auto part = [&row](const Range& range) -> std::string {
      if (range.low == range.high) return "none";
      return fmt::format("-{:.1f}% +{:.1f}%", (1 - range.low / row.predicted) * 100,
                         (range.high / row.predicted - 1) * 100);
    };
    table.add({row.metric, format_number(row.predicted), format_number(row.low),
               format_number(row.high), part(row.seed), part(row.parameters),
               row.model ? part(*row.model) : "unknown"});
    lacks_model_error = lacks_model_error || !row.model;
  }
  return "90% ranges\n" + table.render(2) +
         (lacks_model_error ? "  A range whose model error is unknown is too narrow.\n" : "");
}

}  // namespace pgwhatif
