#include "pgwhatif/import.hpp"

#include <pybind11/stl.h>

#include "module.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::python {

void bind_import(py::module_& module) {
  module.def(
      "import_files", [](const std::vector<std::string>& files, const std::string& base,
                         const Overrides& overrides, const std::vector<std::string>& wal_files,
                         const std::string& data_device, const std::string& wal_device) {
        const Imported imported =
            import_files(files, {base, overrides, wal_files, data_device, wal_device});
        py::list notices;
        for (const auto& [code, key, text] : imported.notices) {
          notices.append(
              py::dict(py::arg("code") = code, py::arg("key") = key, py::arg("text") = text));
        }
        return std::tuple(imported.toml, to_toml(imported.runs), imported.warnings, notices);
      });
  module.def("snapshot_sql", &snapshot_sql);
  module.def("fio_job",
             [](const std::optional<std::string>& size, const std::optional<std::string>& time) {
               return fio_job(size ? parse_bytes(*size) : kFioFileSize,
                              time ? parse_duration(*time) : kFioJobTime);
             });
}

}  // namespace pgwhatif::python
