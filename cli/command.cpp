#include "cli/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "cli/interrupt.hpp"
#include "cli/output.hpp"
#include "cli/verbs.hpp"
#include "pgwhatif/frontend/layout.hpp"
#include "pgwhatif/frontend/text.hpp"
#include "pgwhatif/frontend/version.hpp"

namespace pgwhatif::cli {
namespace {

std::string overview() {
  TextTable table({"", ""});
  for (const Verb& verb : verbs()) table.add({verb.name, verb.summary});
  return fmt::format(R"(What would PostgreSQL do on that storage?

Usage: pgwhatif VERB [ARGUMENTS]
       pgwhatif VERB --help
       pgwhatif --version

Verbs:
{}
Examples:
  pgwhatif list scenarios
  pgwhatif run posette-gp3 --set storage.data.iops=12000
  pgwhatif compare posette-gp3 posette-nvme

Exit status: 0 success, 1 failure, 2 bad input, 3 target not met, 130 interrupted.
)",
                     table.render(2));
}

Verb find_verb(const std::string& name) {
  std::vector<std::string> names;
  for (const Verb& verb : verbs()) {
    if (verb.name == name) return verb;
    names.push_back(verb.name);
  }
  const std::string nearest = suggestion(name, names);
  throw InputError(fmt::format("unknown verb {}{}", quote(name),
                               nearest.empty() ? "; see pgwhatif --help" : nearest));
}

ExitStatus dispatch(const std::vector<std::string>& arguments, const std::stop_token& stop) {
  if (arguments.empty()) {
    note(overview());
    return ExitStatus::bad_input;
  }
  const std::string& first = arguments.front();
  if (first == "--version") {
    print("pgwhatif " + version() + "\n");
  } else if (first == "help" && arguments.size() > 1) {
    print(help_text(find_verb(arguments[1])));
  } else if (first == "help" || first == "--help" || first == "-h") {
    print(overview());
  } else {
    const Verb verb = find_verb(first);
    Invocation invocation = parse(verb, {arguments.begin() + 1, arguments.end()});
    invocation.stop = stop;
    if (!invocation.has("help")) return verb.run(invocation);
    print(help_text(verb));
  }
  return ExitStatus::success;
}

int fail(ExitStatus status, const std::string& message) {
  note("pgwhatif: " + message + "\n");
  return static_cast<int>(status);
}

}  // namespace

int run_command(const std::vector<std::string>& arguments) try {
  const Interrupt interrupt;
  return static_cast<int>(dispatch(arguments, interrupt.token()));
} catch (const Cancelled&) {
  return fail(ExitStatus::interrupted, "interrupted");
} catch (const InputError& error) {
  return fail(ExitStatus::bad_input, error.what());
} catch (const std::bad_alloc&) {
  return fail(ExitStatus::failure, "out of memory");
} catch (const std::exception& error) {
  return fail(ExitStatus::failure, error.what());
}

}  // namespace pgwhatif::cli
