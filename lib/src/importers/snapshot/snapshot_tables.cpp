#include <algorithm>
#include <cmath>
#include <map>

#include "core/time.hpp"
#include "importers/scan.hpp"
#include "importers/snapshot/snapshot.hpp"

namespace pgwhatif::importers {
namespace {

constexpr double kHeapPageRoom = 8168;
constexpr double kLeafPageRoom = 8152;
constexpr double kRowOverhead = 28;    // Header and line pointer.
constexpr double kEntryOverhead = 12;  // The same in an index.
constexpr double kUnknownColumnWidth = 24;
constexpr double kFewPages = 16;  // Below this, a relation's size says little about its rows.
constexpr std::size_t kMostTables = 40;

double aligned(double bytes) { return 8 * std::ceil(bytes / 8); }

double blocks_used(const Counters& table) {
  return table.rise("heap_blks_hit") + table.rise("heap_blks_read") + table.rise("idx_blks_hit") +
         table.rise("idx_blks_read");
}

bool was_used(const Counters& table) {
  return table.rise("idx_scan") + table.rise("seq_scan") + table.rise("n_tup_ins") > 0;
}

/// The count of live rows restarts from zero at a reset, so the planner's estimate checks it.
double live_rows(const Counters& table) {
  const double counted = table.after["n_live_tup"].number();
  const double analysed = table.after["reltuples"].number();
  const double analysed_pages = table.after["relpages"].number();
  if (analysed <= 0 || analysed_pages <= 0) return counted;
  const double estimated = analysed * table.pages() / analysed_pages;
  return counted > 0.5 * analysed && counted < 1.2 * estimated ? counted : estimated;
}

std::optional<double> option(const JsonNode& table, std::string_view name) {
  const std::optional<double> value = read_number(table["options"][name].text());
  return value >= 0 ? value : std::nullopt;
}

TableAutovacuum autovacuum_options(const JsonNode& table) {
  const std::string enabled = to_lower(table["options"]["autovacuum_enabled"].text());
  TableAutovacuum options{.enabled = enabled.empty() || enabled == "on" || enabled == "1" ||
                                     enabled[0] == 't' || enabled[0] == 'y',
                          .vacuum_threshold = option(table, "autovacuum_vacuum_threshold"),
                          .vacuum_scale_factor = option(table, "autovacuum_vacuum_scale_factor"),
                          .vacuum_cost_limit = option(table, "autovacuum_vacuum_cost_limit")};
  if (const auto delay = option(table, "autovacuum_vacuum_cost_delay")) {
    options.vacuum_cost_delay = from_nanoseconds(*delay * 1e6);
  }
  return options;
}

int percent_full(double used, double room) {
  return static_cast<int>(std::clamp(std::ceil(100 * used / room), 10.0, 100.0));
}

/// The model must have as many pages as the server, so free room becomes a lower fillfactor.
void size_rows(TableOptions& table, const Counters& counters) {
  const auto rows = static_cast<double>(table.rows);
  const double unknown = counters.after["unknown_columns"].number();
  const double declared = counters.after["known_width"].number() + unknown * kUnknownColumnWidth;
  table.row_width = row_width_for(rows, counters.pages(), table.fillfactor);
  const auto by_size = static_cast<double>(table.row_width.count);
  const bool roomy = unknown == 0 && by_size + kRowOverhead > 1.3 * (declared + kRowOverhead);
  if (!roomy && (counters.pages() >= kFewPages || (by_size <= declared && rows > 0))) return;
  const double width = std::clamp(aligned(declared), 8.0, 2000.0);
  table.row_width = {std::llround(width)};
  if (counters.pages() < kFewPages) return;
  table.fillfactor = percent_full(rows * (width + kRowOverhead), counters.pages() * kHeapPageRoom);
}

/// pg_stats has the correlation only for a role that may read the table; else the type decides.
IndexOrder order_of(const JsonNode& index) {
  const JsonNode column = index["columns"].item(0);
  const std::string type = column["type"].text();
  const bool ascending =
      column["correlation"]
          ? std::abs(column["correlation"].number()) > 0.8
          : type.starts_with("timestamp") || type == "date" ||
                (type.starts_with("int") && index["unique"].is_true() && !index["columns"].item(1));
  return ascending && index["method"].text() == "btree" ? IndexOrder::sequential
                                                        : IndexOrder::random;
}

IndexOptions observe_index(const Counters& counters, double rows) {
  double width = 0;
  bool known = true;
  for (const JsonNode& column : counters.after["columns"].items()) {
    width += column["width"].number(kUnknownColumnWidth);
    known = known && column["width"];
  }
  const IndexOrder order = order_of(counters.after);
  // Splits at random places leave pages 70% full.
  IndexOptions index =
      index_for(rows, counters.pages(), known ? width : 0, order == IndexOrder::random ? 70 : 90);
  if (counters.pages() < kFewPages)
    index = {.key_width{std::llround(std::clamp(width, 1.0, 2000.0))}};
  index.name = counters.after["indexrelname"].text();
  index.column = counters.after["columns"].item(0)["name"].text();
  index.order = order;
  return index;
}

ObservedTable observe_table(const Counters& counters) {
  const std::string schema = counters.after["schemaname"].text();
  const double rows = std::clamp(live_rows(counters), 0.0, 1e15);
  ObservedTable table{.options = {.name = (schema == "public" ? "" : schema + ".") +
                                          counters.after["relname"].text(),
                                  .rows = std::max(std::llround(rows), 1LL),
                                  .fillfactor = percent_full(
                                      option(counters.after, "fillfactor").value_or(100), 100),
                                  .autovacuum = autovacuum_options(counters.after)},
                      .counters = counters,
                      .indexes = counters["indexes"].items("indexrelid")};
  size_rows(table.options, counters);
  for (const Counters& index : table.indexes) {
    table.options.indexes.push_back(observe_index(index, rows));
  }
  return table;
}

}  // namespace

std::vector<Counters> Counters::items(std::string_view id) const {
  std::map<std::string, JsonNode> earlier;
  for (const JsonNode& item : before.items()) earlier[item[id].text()] = item;
  std::vector<Counters> pairs;
  for (const JsonNode& item : after.items()) pairs.push_back({earlier[item[id].text()], item});
  return pairs;
}

Bytes row_width_for(double rows, double pages, int fillfactor) {
  const double room = kHeapPageRoom * fillfactor / 100 * pages / std::max(rows, 1.0);
  return {std::llround(std::clamp(8 * std::round((room - kRowOverhead - 1) / 8), 8.0, 8000.0))};
}

IndexOptions index_for(double rows, double pages, double key_width, int fillfactor) {
  const double room = kLeafPageRoom * std::max(pages, 1.0) / std::max(rows, 1.0);
  if (key_width <= 0) key_width = aligned(room * fillfactor / 100 - kEntryOverhead - 4);
  // Deduplication makes entries narrower than their keys.
  key_width = std::clamp(std::min(key_width, aligned(room - kEntryOverhead - 7)), 4.0, 2000.0);
  // If even the narrowest do not fit, more pages err less than full ones, which would all split.
  const double entry = aligned(key_width) + kEntryOverhead;
  return {
      .key_width{std::llround(key_width)},
      .fillfactor = entry > room && pages >= kFewPages ? fillfactor : percent_full(entry, room)};
}

std::vector<ObservedTable> observe_tables(const Counters& tables) {
  std::vector<Counters> used = tables.items("relid");
  std::erase_if(used, [](const Counters& table) { return !was_used(table); });
  std::ranges::stable_sort(used, std::greater(), blocks_used);
  used.resize(std::min(used.size(), kMostTables));
  std::ranges::stable_sort(used, std::greater(), &Counters::pages);
  std::vector<ObservedTable> observed;
  std::ranges::transform(used, std::back_inserter(observed), observe_table);
  return observed;
}

}  // namespace pgwhatif::importers
