#include "capture/server.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "importers/snapshot/snapshot_sql.hpp"
#include "pgwhatif/errors.hpp"

namespace pgwhatif::recording {
namespace {

constexpr int kOldestVersion = 130'000;
constexpr int kVersionWithQueryIds = 140'000;
constexpr QueryLimits kCatalogLimits{.time = std::chrono::seconds(60)};

constexpr const char* kFactsSql = R"sql(
SELECT current_setting('server_version_num'),
       (SELECT setting FROM pg_settings WHERE name = 'shared_buffers'),
       pg_has_role('pg_read_all_stats', 'USAGE'),
       (SELECT c.oid::regclass FROM pg_extension
        JOIN pg_class c ON relnamespace = extnamespace AND relname = extname
        WHERE extname = 'pg_buffercache' AND has_schema_privilege(extnamespace, 'USAGE')
          AND has_table_privilege(c.oid, 'SELECT')),
       (SELECT setting FROM pg_settings WHERE name = 'data_directory'),
       pg_backend_pid(), session_user, current_database())sql";

constexpr const char* kThisDatabaseSql =
    "(SELECT oid FROM pg_database WHERE datname = current_database())";

}  // namespace

void Server::connect() {
  connection_.open();
  if (const int version = connection_.server_version(); version < kOldestVersion) {
    throw InputError(
        fmt::format("capture needs PostgreSQL 13 or later, and this is {}", version / 10'000));
  }
  const Rows row = connection_.select(kFactsSql);
  facts_ = {.version = static_cast<int>(row.integer(0, 0)),
            .buffers = row.integer(0, 1),
            .sees_all_roles = row.text(0, 2) == "t",
            .buffer_view = row.text(0, 3),
            .data_directory = row.text(0, 4),
            .backend_pid = static_cast<int>(row.integer(0, 5)),
            .user = row.text(0, 6),
            .database = row.text(0, 7)};
  sources_ = connection_.select(importers::sources_query());
}

Rows Server::select(std::string query, const QueryLimits& limits) {
  // In one pass, so that a schema's name is never searched for variables.
  for (std::size_t at = query.find(':'); at != std::string::npos; at = query.find(':', at + 1)) {
    const std::size_t end = query.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1);
    const std::string name = query.substr(at + 1, end - at - 1);
    const int column = PQfnumber(sources_.get(), name.c_str());
    if (column < 0) continue;
    const std::string source = sources_.text(0, column);
    query.replace(at, name.size() + 1, source);
    at += source.size() - 1;
  }
  return connection_.select(query, limits);
}

Json Server::document(const std::string& query, const QueryLimits& limits) {
  const std::int64_t own_commits = connection_.commits();
  Json parsed = Json::parse(select(query, limits).text(0, 0));
  parsed["own_commits"] = own_commits;
  return parsed;
}

Json Server::totals() { return document(importers::totals_query(), {}); }

Json Server::shapeless_snapshot() {
  return document(importers::shapeless_snapshot_query(), kCatalogLimits);
}

std::map<std::string, std::string> Server::statement_texts(const std::vector<std::string>& ids) {
  std::map<std::string, std::string> texts;
  if (ids.empty()) return texts;
  // An id is two integers. A text past the parser's limit is not worth sending whole.
  const Rows rows = select(fmt::format(R"sql(
SELECT id, left(query, 100001) FROM :statement_texts s, concat(userid, ':', queryid) id
WHERE dbid = {} AND query IS NOT NULL AND id IN (SELECT unnest('{{{}}}'::text[])))sql",
                                       kThisDatabaseSql, join(ids, ",")),
                           kCatalogLimits);
  for (int row = 0; row < rows.size(); ++row) texts[rows.text(row, 0)] = rows.text(row, 1);
  return texts;
}

Rows Server::activity() {
  // The function is quicker to plan than the view.
  return connection_.select(fmt::format(
      R"sql(
SELECT backend_type, datid = {}, state, wait_event_type, wait_event, {}
FROM pg_stat_get_activity(NULL)
WHERE pid <> pg_backend_pid() AND backend_type IS NOT NULL AND state IS DISTINCT FROM 'idle'
  AND wait_event_type IS DISTINCT FROM 'Activity')sql",
      kThisDatabaseSql, facts_.version >= kVersionWithQueryIds ? "query_id" : "NULL"));
}

std::vector<SampledPage> Server::buffers(std::uint64_t threshold) {
  // The view gathers all its rows first, and would spill them to a temporary file.
  const QueryLimits limits{.time = std::chrono::seconds(10 + facts_.buffers / 250'000),
                           .work_mem_kb = std::max<std::int64_t>(facts_.buffers / 8, 4096)};
  // Fibonacci hashing spreads the chosen pages evenly, so that every extent has its share.
  const Rows rows = connection_.select(fmt::format(R"sql(
SELECT CASE WHEN reldatabase = {} AND relforknumber = 0 THEN relfilenode::bigint
            ELSE -1 - ((relfilenode::bigint * 4 + relforknumber) # (reldatabase::bigint << 30)) END,
       relblocknumber, hash, usagecount, isdirty::int
FROM (SELECT *, (((relblocknumber + relfilenode::bigint) & 4294967295) * 1640531527) & 4294967295
                AS hash FROM {}) pages
WHERE hash < {})sql",
                                                   kThisDatabaseSql, facts_.buffer_view, threshold),
                                       limits);
  std::vector<SampledPage> pages;
  pages.reserve(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    pages.push_back({.file = rows.integer(row, 0),
                     .block = rows.integer(row, 1),
                     .hash = static_cast<std::uint32_t>(rows.integer(row, 2)),
                     .usage = static_cast<int>(rows.integer(row, 3)),
                     .dirty = rows.integer(row, 4) != 0});
  }
  return pages;
}

}  // namespace pgwhatif::recording
