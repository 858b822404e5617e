#include "pgwhatif/capture.hpp"

#include <pybind11/stl.h>

#include "interruptible.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::python {

void bind_capture(py::module_& module) {
  module.def("capture", [](const std::string& file, const std::string& connection,
                           const std::string& duration, bool plans, const py::function& progress) {
    const CaptureOptions options{connection, parse_duration(duration), plans};
    const std::vector<Notice> notices = run_interruptibly(
        progress, [&](const RunControl& run) { return capture(file, options, run); });
    py::list rows;
    for (const auto& [code, key, text] : notices) rows.append(py::make_tuple(code, key, text));
    return rows;
  });
}

}  // namespace pgwhatif::python
