#include "pgwhatif/result.hpp"

#include "module.hpp"
#include "pgwhatif/frontend/runs.hpp"
#include "pgwhatif/hdf5.hpp"

namespace pgwhatif::python {

void bind_result(py::module_& module) {
  using WithoutGil = py::call_guard<py::gil_scoped_release>;
  py::class_<Result>(module, "Result")
      .def_readonly("scenario", &Result::scenario)
      .def("to_json", [](const Result& result) { return to_json(result); })
      .def("to_text", [](const Result& result) { return to_text(result); })
      .def("save", &save_result, WithoutGil());
  module.def("load_result", &load_result, WithoutGil());
  module.def("result_from_json", &result_from_json);
}

}  // namespace pgwhatif::python
