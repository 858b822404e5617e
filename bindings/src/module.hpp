// The extension, pgwhatif._core, stays thin: the package beside it is what users see.
#pragma once

#include <pybind11/pybind11.h>

namespace pgwhatif::python {

namespace py = pybind11;

void bind_scenario(py::module_& module);
void bind_result(py::module_& module);
void bind_simulation(py::module_& module);
void bind_sweep(py::module_& module);
void bind_calibration(py::module_& module);
void bind_capture(py::module_& module);
void bind_import(py::module_& module);
void bind_planning(py::module_& module);

}  // namespace pgwhatif::python
