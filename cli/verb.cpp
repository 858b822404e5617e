#include "cli/verb.hpp"

#include <fmt/core.h>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "pgwhatif/frontend/layout.hpp"
#include "pgwhatif/frontend/text.hpp"

namespace pgwhatif::cli {
namespace {

namespace po = boost::program_options;

std::string usage(const Verb& verb) {
  return fmt::format("pgwhatif {}{}{}{}", verb.name, verb.operands.empty() ? "" : " ",
                     verb.operands, verb.options.empty() ? "" : " [OPTIONS]");
}

std::vector<po::option> tokenise(const Verb& verb, const std::vector<std::string>& arguments) {
  po::options_description known;
  std::vector<std::string> names{"--help"};
  known.add_options()("help,h", "");
  for (const Option& option : verb.options) {
    const std::string forms =
        fmt::format("{}{}{}", option.name, *option.letter == '\0' ? "" : ",", option.letter);
    known.add_options()(forms.c_str(), new po::untyped_value(*option.value == '\0'), "");
    names.push_back(std::string("--") + option.name);
  }
  // An abbreviation would break when a later version adds an option.
  const int style = po::command_line_style::default_style ^ po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(arguments).options(known).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const std::string given = error.get_option_name();
    const std::string name = given.substr(0, given.find('='));
    throw InputError(
        fmt::format("{} has no option {}{}", verb.name, quote(name), suggestion(name, names)));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

}  // namespace

std::vector<std::string> Invocation::values(const std::string& option) const {
  return has(option) ? options.at(option) : std::vector<std::string>();
}

std::optional<std::string> Invocation::value(const std::string& option) const {
  const std::vector<std::string> all = values(option);
  if (all.size() > 1) throw InputError(fmt::format("--{} is given more than once", option));
  return all.empty() ? std::nullopt : std::optional(all.front());
}

std::optional<double> Invocation::number(const std::string& option) const {
  return parsed(option, parse_number);
}

std::optional<int> Invocation::integer(const std::string& option, int minimum, int maximum) const {
  const std::optional<std::int64_t> given = parsed(option, parse_integer);
  if (given && (*given < minimum || *given > maximum)) {
    throw InputError(
        fmt::format("--{}: {} is not between {} and {}", option, *given, minimum, maximum));
  }
  return given;
}

Overrides Invocation::overrides(const std::string& option) const {
  Overrides pairs;
  if (option == "set" && (has("sustained") || has("full-size")))
    pairs.emplace_back("workload.sustained", has("full-size") ? "full_size" : "on");
  for (const std::string_view text : values(option)) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
      throw InputError(fmt::format("--{}: expected KEY=VALUE, not {}", option, quote(text)));
    }
    pairs.emplace_back(trim(text.substr(0, equals)), trim(text.substr(equals + 1)));
  }
  return pairs;
}

double parse_share(std::string_view text) {
  if (text.ends_with('%')) return parse_number(text.substr(0, text.size() - 1)) / 100;
  const double share = parse_number(text);
  if (share >= 1) throw InputError(quote(text) + " needs a % sign");
  return share;
}

Invocation parse(const Verb& verb, const std::vector<std::string>& arguments) {
  Invocation invocation;
  for (const po::option& option : tokenise(verb, arguments)) {
    auto& list =
        option.string_key.empty() ? invocation.operands : invocation.options[option.string_key];
    list.insert(list.end(), option.value.begin(), option.value.end());
  }
  const std::size_t count = invocation.operands.size();
  if (invocation.has("help")) return invocation;
  if (count < verb.fewest_operands) throw InputError("too few arguments\nUsage: " + usage(verb));
  if (count > verb.most_operands) {
    throw InputError(fmt::format("unexpected argument {}\nUsage: {}",
                                 quote(invocation.operands[verb.most_operands]), usage(verb)));
  }
  return invocation;
}

std::string help_text(const Verb& verb) {
  std::string text = fmt::format("{}\n\nUsage: {}\n", verb.summary, usage(verb));
  if (!verb.details.empty()) text += "\n" + wrap(verb.details);
  TextTable options({"", ""});
  for (const Option& option : verb.options) {
    const std::string letter = *option.letter == '\0' ? "" : fmt::format("-{}, ", option.letter);
    options.add({fmt::format("{}--{} {}", letter, option.name, option.value), option.help});
  }
  if (!options.empty()) text += "\nOptions:\n" + options.render(2);
  text += "\nExamples:\n";
  for (const std::string& example : verb.examples) {
    text += fmt::format("  {}\n", trim(fmt::format("pgwhatif {} {}", verb.name, example)));
  }
  return text;
}

}  // namespace pgwhatif::cli
