#include "module.hpp"

#include <system_error>

#include "pgwhatif/errors.hpp"
#include "pgwhatif/frontend/layout.hpp"
#include "pgwhatif/frontend/text.hpp"
#include "pgwhatif/frontend/version.hpp"

namespace pgwhatif::python {
namespace {

/// A message may quote bytes of a user's file that are not UTF-8.
py::str message_of(const std::exception& error) {
  return py::bytes(error.what()).attr("decode")("utf-8", "replace");
}

void translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(std::move(thrown));
  } catch (const InputError& error) {
    py::set_error(py::module_::import("pgwhatif").attr("InputError"), message_of(error));
  } catch (const std::system_error& error) {
    py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), message_of(error)));
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  module.attr("version") = version();
  py::register_local_exception_translator(translate);
  module.def("format_number", &format_number);
  module.def("format_seconds", &format_seconds);
  module.def("format_size", &format_size);
  module.def("write_file", [](const std::string& path, const std::string& content) {
    write_file(path, content);
  });
  bind_scenario(module);
  bind_result(module);
  bind_simulation(module);
  bind_sweep(module);
  bind_calibration(module);
  bind_capture(module);
  bind_import(module);
  bind_planning(module);
}

}  // namespace pgwhatif::python
