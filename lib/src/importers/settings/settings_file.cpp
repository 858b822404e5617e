// postgresql.conf, as the server reads it.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "importers/scan.hpp"
#include "importers/settings/settings.hpp"
#include "scenario/postgres_settings.hpp"

namespace pgwhatif::importers {
namespace {

namespace fs = std::filesystem;

constexpr int kDeepestInclude = 10;  // The server's own limit.
constexpr int kMostFiles = 1000;

/// Takes a value off the front of `rest`. Nothing, if its quote is not closed.
std::optional<std::string> take_value(std::string_view& rest) {
  if (!rest.starts_with('\'')) {
    // Only a formula of RDS has spaces without quotes.
    const std::size_t end =
        rest.find_first_of(contains(rest.substr(0, rest.find('#')), "{") ? "#" : " \t#");
    const std::string_view value = rest.substr(0, end);
    rest.remove_prefix(value.size());
    return std::string(trim(value));
  }
  std::string value;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    const bool escaped =
        at + 1 < rest.size() && (rest[at] == '\\' || rest.substr(at).starts_with("''"));
    if (!escaped && rest[at] == '\'') {
      rest.remove_prefix(at + 1);
      return value;
    }
    value += rest[escaped ? ++at : at];
  }
  return std::nullopt;
}

/// Nothing, if the line is not `name [=] value [# comment]`.
std::optional<Setting> read_setting(std::string_view line) {
  const std::string_view name = line.substr(0, line.find_first_of(" \t="));
  const std::string lower = to_lower(name);
  if (name.empty() ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos) {
    return std::nullopt;
  }
  std::string_view rest = trim(line.substr(name.size()));
  if (rest.starts_with('=')) rest = trim(rest.substr(1));
  if (rest.empty() || rest.starts_with('#')) return std::nullopt;
  const std::optional<std::string> value = take_value(rest);
  if (!value || !(trim(rest).empty() || trim(rest).starts_with('#'))) return std::nullopt;
  return Setting{.name = lower, .value = *value};
}

bool is_include(const std::string& name) {
  return name == "include" || name == "include_if_exists" || name == "include_dir";
}

bool names_a_setting(std::string_view name) {
  return !name.empty() && !contains(name, ".") && classify_setting(name) != SettingClass::unknown;
}

class ConfigurationReader {
 public:
  explicit ConfigurationReader(Findings& findings) : findings_(findings) {}

  void read(const Source& source, int depth) {
    int number = 0;
    for (const std::string_view untrimmed : split(source.text, '\n')) {
      ++number;
      const std::string_view line = trim(untrimmed);
      if (line.empty() || line.starts_with('#')) continue;
      const Source place{fmt::format("{}:{}", source.name, number)};
      std::optional<Setting> setting = read_setting(line);
      if (!setting) {
        reject(line, place);
      } else if (is_include(setting->name)) {
        include(*setting, fs::path(source.name).parent_path() / setting->value, place, depth + 1);
      } else {
        setting->file = source.name;
        setting->line = number;
        settings.push_back(*setting);
      }
    }
  }

  std::vector<Setting> settings;

 private:
  /// A prompt around a pasted file is harmless, but a setting must not be lost.
  void reject(std::string_view line, const Source& place) {
    const std::string_view name = line.substr(0, line.find_first_of(" \t="));
    if (names_a_setting(name)) {
      throw InputError(fmt::format("{}: {} needs one value, in single quotes if it has spaces",
                                   place.name, name));
    }
    findings_.warn(place, "the line is not a setting, and is skipped");
  }

  void include(const Setting& setting, const fs::path& path, const Source& place, int depth) {
    if (depth > kDeepestInclude) throw InputError(place.name + ": includes nest more than 10 deep");
    std::error_code error;
    std::vector<fs::path> files;
    if (setting.name == "include_dir" && fs::is_directory(path, error)) {
      for (const fs::path& file : fs::directory_iterator(path, error)) {
        if (file.extension() == ".conf" && !file.filename().string().starts_with('.') &&
            fs::is_regular_file(file, error)) {
          files.push_back(file);
        }
      }
      std::ranges::sort(files);
    } else if (fs::is_regular_file(path, error)) {
      files.push_back(path);
    } else if (setting.name == "include") {
      throw InputError(
          fmt::format("{}: the included file {} is missing", place.name, quote(path.string())));
    } else {
      findings_.warn(place, quote(path.string()) + " is missing, so its settings are too");
    }
    for (const fs::path& file : files) {
      if (++files_ > kMostFiles)
        throw InputError(place.name + ": more than 1000 files are included");
      const std::string text = read_text_file(file);
      read({file.string(), text}, depth);
    }
  }

  Findings& findings_;
  int files_ = 0;
};

}  // namespace

bool is_configuration(std::string_view text) {
  if (text.starts_with("# Do not edit this file manually!")) return true;
  int settings = 0;
  int others = 0;
  for (const std::string_view untrimmed : split(text.substr(0, 1 << 20), '\n')) {
    const std::string_view line = trim(untrimmed);
    if (line.empty() || line.starts_with('#')) continue;
    const std::string name(line.substr(0, line.find_first_of(" \t=")));
    if (is_include(name) || names_a_setting(name)) {
      ++settings;
    } else if (!read_setting(line) && ++others > 20) {
      return false;
    }
  }
  return settings > 0 && others <= settings + 1;
}

std::vector<Setting> read_configuration(const Source& source, Findings& findings) {
  ConfigurationReader reader(findings);
  reader.read(source, 0);
  return reader.settings;
}

}  // namespace pgwhatif::importers
