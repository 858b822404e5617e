#include "pgwhatif/capture.hpp"

#include <fmt/core.h>

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::cli {
namespace {

ExitStatus run_capture(const Invocation& invocation) {
  const std::optional<std::string> output = invocation.value("output");
  if (!output) throw InputError("capture needs --output FILE");
  check_writable(*output);
  ProgressBar bar("capture");
  CaptureOptions options{.connection = invocation.value("dbname").value_or(""),
                         .plans = invocation.has("plans")};
  options.duration = invocation.parsed("duration", parse_duration).value_or(options.duration);
  options.on_notice = [&](const Notice& notice) {
    bar.erase();
    warn({notice.text});
  };
  capture(*output, options, bar.run_control(invocation));
  note(fmt::format("Next: pgwhatif import {} --output today.toml\n", *output));
  return ExitStatus::success;
}

}  // namespace

Verb capture_verb() {
  return {
      .name = "capture",
      .summary = "Watch a live server, and record what import needs.",
      .details =
          "Connect to the database that has the load, as a member of pg_monitor. libpq's "
          "variables, ~/.pgpass and service files apply. It only reads, and stores no query text. "
          "With the extensions pg_stat_statements and pg_buffercache it learns the most. Ctrl-C "
          "ends it early and leaves a usable file.",
      .options = {{"dbname", "CONNINFO", "A database name, connection string or URI.", "d"},
                  {"duration", "DURATION", "How long to watch. Default: 15min."},
                  {"output", "FILE", "The file to write, which must be new."},
                  {"plans", "", "Add the shapes of generic plans. No statement is executed."}},
      .examples = {R"(-d "host=db1 dbname=shop user=monitor" --output shop.capture)",
                   "-d shop --duration 1d --plans --output day.capture"},
      .run = run_capture,
  };
}

}  // namespace pgwhatif::cli
