#include "pgwhatif/frontend/sweep.hpp"

#include <pybind11/stl.h>

#include "interruptible.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::python {

void bind_sweep(py::module_& module) {
  module.attr("most_sweep_runs") = kMostSweepRuns;
  module.def("check_table_path", &check_table_path);
  module.def("simulate_to_line", [](const Scenario& scenario, const py::function& progress) {
    return run_interruptibly(
        progress, [&](const RunControl& run) { return summary_line(simulate(scenario, run)); });
  });

  py::class_<Sweep>(module, "Sweep")
      .def(py::init<Scenario, std::vector<Overrides>, int, std::string>())
      .def("run",
           [](Sweep& sweep, int threads, const std::string& memory, const py::function& progress) {
             run_interruptibly(progress, [&](const RunControl& run) {
               return sweep.run({threads, parse_bytes(memory), run.progress, run.stop});
             });
           })
      .def("prepare",
           [](Sweep& sweep, const py::function& progress) {
             return run_interruptibly(
                 progress, [&](const RunControl& run) { return sweep.prepare(run.stop); });
           })
      .def("scenario", &Sweep::scenario)
      .def("record", &Sweep::record)
      .def("record_failure", &Sweep::record_failure)
      .def("columns_json", [](const Sweep& sweep) { return sweep.to_json(false); })
      .def("save", &Sweep::save);
}

}  // namespace pgwhatif::python
