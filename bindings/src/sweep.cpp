#include "studies/sweep.hpp"

#include <pybind11/stl.h>

#include <nlohmann/json.hpp>

#include "core/units.hpp"
#include "interruptible.hpp"
#include "results/table_file.hpp"

namespace pgwhatif::python {

void bind_sweep(py::module_& module) {
  module.attr("most_sweep_runs") = kMostSweepRuns;
  module.def("check_table_path", &check_table_path);
  module.def("simulate_to_line", [](const Scenario& scenario, const py::function& progress) {
    return run_interruptibly(progress, [&](const RunControl& run) {
      return to_line(summary_of(simulate(scenario, run)));
    });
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
      .def("record", [](Sweep& sweep, std::size_t run,
                        const std::string& line) { sweep.record(run, summary_from_line(line)); })
      .def("record_failure", [](Sweep& sweep, std::size_t run,
                                const std::string& error) { sweep.record(run, {.error = error}); })
      .def("columns_json", [](const Sweep& sweep) { return dump(sweep.table().columns()); })
      .def("save", [](const Sweep& sweep, const Scenario& base, const std::string& path) {
        save_table(sweep.table().columns(), base, path);
      });
}

}  // namespace pgwhatif::python
