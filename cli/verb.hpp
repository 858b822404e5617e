// What a verb of the command declares, and what it is given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "pgwhatif/scenario.hpp"

namespace pgwhatif::cli {

enum class ExitStatus : std::uint8_t {
  success = 0,
  failure = 1,
  bad_input = 2,
  target_missed = 3,
  interrupted = 130,
};

struct Option {
  const char* name = "";
  const char* value = "";  ///< What the help calls its value. Empty for a switch.
  const char* help = "";
  const char* letter = "";  ///< Of its short form, if it has one.
};

inline constexpr Option kSetOption{"set", "KEY=VALUE", "Change a scenario key. May be repeated."};
inline constexpr Option kSustainedOption{"sustained", "",
                                         "Run from a steady start until the figures settle."};
inline constexpr Option kFullSizeOption{"full-size", "",
                                        "The same, never in miniature. For a VACUUM: every page."};
inline constexpr Option kJsonOption{"json", "", "Print JSON instead of text."};
inline constexpr Option kThreadsOption{"threads", "N", "Runs at once. Default: one a core."};
inline constexpr Option kMemoryOption{
    "memory", "SIZE", "Memory that the runs may share. Default: three quarters of the machine's."};

/// A parsed command line. Its methods throw InputError, naming the option.
struct Invocation {
  std::vector<std::string> operands{};
  std::map<std::string, std::vector<std::string>> options{};
  std::stop_token stop{};

  bool has(const std::string& option) const { return options.contains(option); }
  /// For an option that may be repeated.
  std::vector<std::string> values(const std::string& option) const;
  /// For one that may not.
  std::optional<std::string> value(const std::string& option) const;
  std::optional<double> number(const std::string& option) const;
  std::optional<int> integer(const std::string& option, int minimum, int maximum) const;
  /// Each KEY=VALUE of the option. Those of --set include what --sustained and --full-size mean.
  Overrides overrides(const std::string& option = "set") const;

  /// The value as `parser` reads it.
  template <class T>
  std::optional<T> parsed(const std::string& option, T (*parser)(std::string_view)) const {
    const std::optional<std::string> text = value(option);
    try {
      return text ? std::optional(parser(*text)) : std::nullopt;
    } catch (const InputError& error) {
      throw InputError("--" + option + ": " + error.what());
    }
  }
};

/// "20%" or "0.2". A bare 20 could mean either, so it is refused.
double parse_share(std::string_view text);

inline constexpr std::size_t kAnyNumber = SIZE_MAX;

struct Verb {
  std::string name{};
  std::string summary{};   ///< One line, for the list of verbs.
  std::string operands{};  ///< As the usage line shows them.
  std::size_t fewest_operands = 0;
  std::size_t most_operands = 0;
  std::string details{};  ///< A paragraph, which is wrapped.
  std::vector<Option> options{};
  std::vector<std::string> examples{};  ///< Each without the leading "pgwhatif VERB".
  ExitStatus (*run)(const Invocation&) = nullptr;
};

/// Every verb also takes --help. Throws InputError.
Invocation parse(const Verb& verb, const std::vector<std::string>& arguments);

std::string help_text(const Verb& verb);

}  // namespace pgwhatif::cli
