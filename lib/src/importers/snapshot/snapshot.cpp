#include <algorithm>

#include "core/text.hpp"
#include "importers/scan.hpp"
#include "importers/settings/settings.hpp"
#include "importers/snapshot/server_fit.hpp"

namespace pgwhatif::importers {

void snapshot::import_server_settings(const JsonNode& snapshot, const Source& source,
                                      Findings& findings) {
  findings.set_version(
      static_cast<int>(std::clamp(snapshot["version"].number() / 10'000, 0.0, 99.0)),
      measured(source));
  std::vector<Setting> settings;
  for (const auto& [name, setting] : snapshot["settings"].members()) {
    settings.push_back({.name = name,
                        .value = with_unit(setting["setting"].text(), setting["unit"].text()),
                        .file = source.name,
                        .is_default = setting["source"].text() == "default"});
  }
  const auto roles = snapshot["connections_by_role"].members();
  const auto busiest =
      std::ranges::max_element(roles, {}, [](const auto& role) { return role.second.number(); });
  const std::string role = busiest == roles.end() ? "" : busiest->first;
  std::vector<JsonNode> overrides = snapshot["role_settings"].items();
  // A role's setting wins over a database's, and one for both over either.
  std::ranges::stable_sort(overrides, {}, [](const JsonNode& row) {
    return std::pair(row["role"].text() != "0", row["this_database"].is_true());
  });
  for (const JsonNode& row : overrides) {
    const std::string owner = row["role"].text();
    for (const auto& [name, value] : row["settings"].members()) {
      if (owner == "0" || owner == role) {
        settings.push_back({.name = name, .value = value.text(), .file = source.name});
      } else if (snapshot["connections_by_role"][owner].number() > 0) {
        findings.warn(source, "a role with fewer connections has its own " + quote(name) +
                                  ", which is not used");
      }
    }
  }
  apply_settings(settings, OriginKind::measured, findings);
}

bool is_snapshot(std::string_view text) { return contains(text, R"("pgwhatif_snapshot")"); }

void import_snapshots(Sources sources, Findings& findings) {
  std::vector<std::pair<JsonNode, const Source*>> snapshots;
  for (const Source& source : sources) {
    for (const JsonNode& document : json_documents(source, "pgwhatif_snapshot")) {
      if (document["pgwhatif_snapshot"].number() != 1) {
        throw InputError(source.name + ": the snapshot is from another version of pgwhatif");
      }
      snapshots.emplace_back(document, &source);
    }
  }
  std::ranges::stable_sort(snapshots, {},
                           [](const auto& snapshot) { return snapshot.first["time"].number(); });
  const auto& [first, first_source] = snapshots.front();
  const auto& [last, last_source] = snapshots.back();
  snapshot::import_server_settings(last, *last_source, findings);
  if (snapshots.size() == 1) {
    findings.warn(*last_source,
                  "one snapshot gives only the settings; take a second some minutes later");
    return;
  }
  const Source both{first_source == last_source ? last_source->name
                                                : first_source->name + " and " + last_source->name};
  if (snapshots.size() > 2) findings.warn(both, "only the first and the last snapshot are used");
  snapshot::fit_server({first, last}, {}, both, findings);
}

}  // namespace pgwhatif::importers
