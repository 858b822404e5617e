// The reports of VACUUM VERBOSE and of autovacuum, whatever prefix their lines have.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "importers/importer.hpp"
#include "importers/scan.hpp"
#include "importers/snapshot/sizes.hpp"
#include "scenario/schema.hpp"
#include "scenario/tables.hpp"

namespace pgwhatif::importers {
namespace {

struct Vacuum {
  Source source{};
  std::string table{};  ///< Without its database, or the schema "public".
  bool automatic = false;
  bool full = false;
  std::map<std::string, double> figures{};  ///< By their names in a result.
  std::map<std::string, double> index_pages{};
  double pages = 0;
  double rows = 0;
  double pages_with_dead_rows = 0;

  [[nodiscard]] double figure(const std::string& name) const {
    return figures.contains(name) ? figures.at(name) : 0;
  }
};

/// The name in the first quotes, which a CSV log doubles.
std::string quoted_name(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("\"\\ "), text.size()));
  return std::string(text.substr(0, text.find_first_of("\"\\")));
}

std::string table_name(std::string_view text) {
  std::string name = quoted_name(text);
  const std::vector<std::string_view> parts = split(name, '.');
  if (parts.size() < 2) return name;
  const std::string_view schema = parts.end()[-2];
  return fmt::format("{}{}", schema == "public" ? "" : std::string(schema) + ".", parts.back());
}

/// VERBOSE before version 15.
void read_old_line(std::string_view line, Vacuum& vacuum) {
  if (const auto found = text_after(line, ": found "); found && contains(line, "nonremovable")) {
    vacuum.full = !contains(line, " out of ");
    vacuum.figures["rows_removed"] = number_after(*found, "").value_or(0);
    vacuum.figures["pages_scanned"] = number_before(line, " out of ").value_or(0);
    vacuum.pages = number_after(line, " out of ").value_or(0);
    vacuum.rows = number_before(line, " nonremovable").value_or(0) * vacuum.pages /
                  std::max(vacuum.figure("pages_scanned"), 1.0);
  } else if (contains(line, " now contains ")) {
    vacuum.index_pages[quoted_name(text_after(line, "index ").value_or(""))] =
        number_before(line, " pages").value_or(0);
  } else if (contains(line, ": removed ")) {
    vacuum.pages_with_dead_rows += number_before(line, " pages").value_or(0);
  }
}

void read_line(std::string_view line, Vacuum& vacuum) {
  const auto take = [&](const char* name, std::optional<double> value) {
    if (value) vacuum.figures[name] = *value;
  };
  if (contains(line, " in total")) {
    vacuum.index_pages[quoted_name(text_after(line, "index ").value_or(""))] =
        number_before(line, " in total").value_or(0);
  } else if (contains(line, "pages: ")) {
    vacuum.pages = number_before(line, " remain").value_or(0);
    take("pages_scanned", number_before(line, " scanned"));
  } else if (contains(line, "tuples: ")) {
    vacuum.rows = number_before(line, " remain").value_or(0);
    take("rows_removed", number_before(line, " removed"));
    take("rows_not_removable", number_before(line, " are dead"));
  } else if (contains(line, "index scan ") && contains(line, " pages from table")) {
    vacuum.pages_with_dead_rows = number_before(line, " pages from table").value_or(0);
  } else if (contains(line, "buffer usage: ")) {
    take("buffer_reads", number_before(line, contains(line, " misses") ? " misses" : " reads"));
    take("buffers_dirtied", number_before(line, " dirtied"));
  } else if (contains(line, "WAL usage: ")) {
    take("wal_bytes", number_before(line, " bytes"));
  } else if (const auto usage = text_after(line, "CPU"); usage && contains(line, "elapsed")) {
    // "CPU: user: 1.9 s, system: 1.4 s, elapsed: 5.5 s", once "CPU 1.4s/1.9u sec elapsed 5.5 sec".
    const bool named = contains(*usage, "user:");
    take("cpu_s", number_after(*usage, named ? "user:" : "s/").value_or(0) +
                      number_after(*usage, named ? "system:" : "").value_or(0));
    take("elapsed_s", number_after(*usage, "elapsed"));
  } else {
    read_old_line(line, vacuum);
  }
}

void read_vacuums(const Source& source, std::vector<Vacuum>& vacuums) {
  bool inside = false;
  for (const std::string_view line : split(source.text, '\n')) {
    const bool automatic = contains(line, "automatic ") && contains(line, "vacuum ") &&
                           contains(line, "of table ") && contains(line, "index scans");
    const bool manual = contains(line, "vacuuming \"") && !contains(line, "finished vacuuming");
    if (automatic || manual) {
      vacuums.push_back(
          {.source = source,
           .table = table_name(*text_after(line, automatic ? "of table " : "vacuuming ")),
           .automatic = automatic});
    }
    inside = automatic || manual || (inside && !contains(line, "analyz"));
    if (inside) read_line(line, vacuums.back());
    if (contains(line, "system usage:")) inside = false;
  }
}

/// Why the vacuum cannot be set beside a simulated one, or "".
std::string flaw_of(const Vacuum& vacuum) {
  if (vacuum.full) return "is a VACUUM FULL, which is not modelled";
  if (!vacuum.figures.contains("elapsed_s") || !vacuum.figures.contains("rows_removed"))
    return "did not finish";
  return vacuum.table.starts_with("pg_toast.") ? "is of a TOAST table, which is not modelled" : "";
}

TableOptions table_of(const Vacuum& vacuum) {
  const double rows = std::clamp(vacuum.rows, 1.0, 1e15);
  TableOptions table{.name = vacuum.table,
                     .rows = std::llround(rows),
                     .row_width = snapshot::row_width_for(rows + vacuum.figure("rows_removed"),
                                                          vacuum.pages, 100)};
  for (const auto& [name, pages] : vacuum.index_pages) {
    table.indexes.push_back(snapshot::index_for(rows, pages, 0, 90));
    table.indexes.back().name = name;
  }
  // The report names no index that it did not scan.
  if (table.indexes.empty()) table.indexes.emplace_back();
  return table;
}

ObservedRun observe(const Vacuum& vacuum, const TableOptions& table, const Scenario& scenario) {
  const auto rows = static_cast<double>(table.rows);
  const double dead = std::min(vacuum.figure("rows_removed"), rows);
  const double pages = vacuum.pages_with_dead_rows;
  const double spread = pages > 0 && vacuum.pages > 0 ? std::min(pages / vacuum.pages, 1.0) : 1;
  const double stride = std::clamp(std::round(spread * rows / std::max(dead, 1.0)), 1.0,
                                   std::floor(rows / std::max(dead, 1.0)));
  ObservedRun run{
      .name = fmt::format("{} of {}", vacuum.automatic ? "autovacuum" : "VACUUM", table.name),
      .overrides = {{"measure", "vacuum"},
                    {"vacuum.table", table.name},
                    {"start.table", "fresh"},
                    {"start.prior_updates", "0"},
                    {"start.dead_rows.table", table.name},
                    {"start.dead_rows.count", fmt::format("{:.0f}", dead)},
                    {"start.dead_rows.stride", fmt::format("{:.0f}", stride)}}};
  if (vacuum.automatic) {
    run.overrides.emplace_back("vacuum.under_load", "true");
    for (const std::string name : {"vacuum_cost_delay", "vacuum_cost_limit"}) {
      const std::string key = "postgres.autovacuum_" + name;
      if (schema::get_number(scenario, key))
        run.overrides.emplace_back("postgres." + name, schema::get_text(scenario, key));
    }
  }
  // Where the dead rows lay is only roughly known.
  for (const char* name : {"elapsed_s", "cpu_s", "wal_bytes", "buffer_reads", "buffers_dirtied"}) {
    if (const double value = vacuum.figure(name); value > 0) {
      run.observations.push_back(
          observation(vacuum.source, fmt::format("vacuum.{}", name), value, 0.15 * value + 0.01));
    }
  }
  return run;
}

}  // namespace

bool is_vacuum_log(std::string_view text) {
  return contains(text, "vacuuming \"") ||
         (contains(text, "automatic ") && contains(text, "index scans: "));
}

void import_vacuum_logs(Sources sources, Findings& findings) {
  std::vector<Vacuum> vacuums;
  for (const Source& source : sources) read_vacuums(source, vacuums);
  std::ranges::stable_sort(vacuums, std::greater(),
                           [](const Vacuum& vacuum) { return vacuum.figure("elapsed_s"); });
  const bool has_tables = findings.draft.has("dataset") || findings.draft.has("workload") ||
                          !findings.options.base.empty();
  const Scenario scenario = findings.scenario();
  std::vector<TableOptions> tables =
      has_tables ? tables_of(scenario.dataset) : std::vector<TableOptions>();
  std::vector<std::string> done;
  for (const Vacuum& vacuum : vacuums) {
    const auto skip = [&](std::string_view cause) {
      findings.warn(vacuum.source,
                    fmt::format("a vacuum of {} {}, and is not used", quote(vacuum.table), cause));
    };
    if (vacuum.figures.contains("elapsed_s") && vacuum.figure("elapsed_s") < 1 &&
        (vacuum.automatic || vacuum.table.starts_with("pg_toast."))) {
      findings.warn(vacuum.source, "autovacuums and TOAST passes of under a second are not used");
    } else if (const std::string flaw = flaw_of(vacuum); !flaw.empty()) {
      skip(flaw);
    } else if (std::ranges::count(done, vacuum.table) > 0 || done.size() == 5) {
      findings.warn(vacuum.source,
                    "only the longest vacuum of a table is used, for five tables at most");
    } else {
      if (!has_tables) tables.push_back(table_of(vacuum));
      const auto table = std::ranges::find(tables, vacuum.table, &TableOptions::name);
      if (table == tables.end()) {
        skip("is of a table that the scenario lacks");
        continue;
      }
      done.push_back(vacuum.table);
      findings.other_runs.push_back(observe(vacuum, *table, scenario));
    }
  }
  if (!has_tables)
    findings.draft.copy({.dataset = {.tables = tables}}, "dataset.tables",
                        measured(sources.front()));
}

}  // namespace pgwhatif::importers
