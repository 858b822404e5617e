#include "studies/importing/reproduction.hpp"
#include "studies/importing/vacuum_check.hpp"

namespace pgwhatif {
namespace {

void check_by_runs(importers::Findings& findings, Imported& imported) try {
  const importing::Reproduction today = importing::reproduce(findings);
  imported.residuals = today.residuals;
  imported.reads_by_memory = importing::reads_by_memory(findings, today);
  imported.report = importing::report_of(imported, today.shrunk_by, findings.capture->seconds());
} catch (const InputError& error) {
  // It may yet run on a larger machine, or once it has been edited.
  findings.warn({findings.capture->file},
                std::string("the scenario could not be run, so its CPU speed is not fitted and "
                            "nothing is checked: ") +
                    error.what());
}

}  // namespace

Imported import_files(const std::vector<std::string>& files, const ImportOptions& options) {
  importers::Findings findings = importers::gather(files, options);
  Imported imported{.load_curve = findings.load_curve};
  if (findings.capture) check_by_runs(findings, imported);
  if (findings.vacuum) importing::check_vacuum(findings, imported);
  importers::write_out(findings, files, imported);
  return imported;
}

}  // namespace pgwhatif
