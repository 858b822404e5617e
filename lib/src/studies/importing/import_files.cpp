#include "studies/importing/reproduction.hpp"

namespace pgwhatif {

Imported import_files(const std::vector<std::string>& files, const ImportOptions& options) {
  importers::Findings findings = importers::gather(files, options);
  Imported imported{.load_curve = findings.load_curve};
  if (findings.capture) {
    const importing::Reproduction today = importing::reproduce(findings);
    imported.residuals = today.residuals;
    imported.reads_by_memory = importing::reads_by_memory(findings, today);
    imported.report = importing::report_of(imported, today.shrunk_by, findings.capture->seconds());
  }
  importers::write_out(findings, files, imported);
  return imported;
}

}  // namespace pgwhatif
